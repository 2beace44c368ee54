about: An Application that cannot render its source calls itself Healthy, and tells the truth in a condition that has no status.
setup: |
  application unrendered
  application warned
  kubectl patch application/unrendered --type=merge -p 'status: {sync: {status: Unknown}, conditions: [{type: ComparisonError, message: the path does not exist}]}'
  kubectl patch application/warned --type=merge -p 'status: {conditions: [{type: OrphanedResourceWarning, message: one object is in no application}]}'
checks:
- {ask: health, of: Application/unrendered, expect: {state: failing}}
- {ask: health, of: Application/warned, expect: {state: healthy}}
