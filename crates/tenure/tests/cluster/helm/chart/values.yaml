replicas: 1 # a negative number makes the API server refuse the Deployment, so the release fails
color: blue
password: hunter2-declared
notes: true # a second ConfigMap, to drop in an upgrade
extras: false # a subchart, a List, a cluster-scoped custom object, another namespace, a kept object
hooks: false # one hook for each delete policy, and three that an install does not run
stall: "" # an event such as pre-upgrade: a Job hook, which never ends where no Pod runs
unused: hunter2-default # no template reads it, so only the record has it
label: "" # a label of the Secret; the server quotes an invalid one
