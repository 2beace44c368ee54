about: A backup has no conditions, and says in its phase whether it worked.
setup: |
  crd Backup Namespaced velero.io
  for phase in Completed Failed InProgress; do
    object velero.io/v1 Backup ${phase,,}
    set_status backups.velero.io/${phase,,} "{phase: $phase}"
  done
checks:
- {ask: health, of: backups.velero.io/failed, expect: {state: failing}}
- {ask: health, of: backups.velero.io/completed, expect: {state: healthy}}
- {ask: health, of: backups.velero.io/inprogress, expect: {state: progressing}}
