# Shell functions for the setup of ownership cases. They expect $NS, and the user name of alice in $ALICE.
# All cases share one lab, so every cluster-scoped name made here contains $NS.

# Validating takes a third of kubectl's time.
create() { kubectl create --validate=false "$@"; }

# eventually COMMAND...: retries until it succeeds, for two minutes or more.
eventually() {
  for _ in $(seq 240); do "$@" >/dev/null 2>&1 && return; sleep 0.5; done
  echo "never succeeded: $*" >&2
  return 1
}

# reads OBJECT JSONPATH GLOB [FLAG...]; await waits until it holds.
reads() { [[ $(kubectl get "$1" -o "jsonpath={$2}" "${@:4}") == $3 ]]; }
await() { eventually reads "$@"; }

# there_are COUNT RESOURCE [FLAG...]; await_count waits until it holds.
there_are() { [[ $(kubectl get "${@:2}" -o name | wc -l) -eq $1 ]]; }
await_count() { eventually there_are "$@"; }

pods() { kubectl get pods -l "app=$1" -o 'jsonpath={.items[*].metadata.name}'; }
uid() { kubectl get "$@" -o 'jsonpath={.metadata.uid}'; }
commas() { local IFS=,; echo "$*"; }

# owner OBJECT [FLAG...] and controller OBJECT [FLAG...] print a reference to a live object;
# reference APIVERSION KIND NAME UID prints a controller reference spelled by hand.
reference() { printf '{"apiVersion":"%s","kind":"%s","name":"%s","uid":"%s","controller":true}' "$@"; }
controller() { reference $(kubectl get "$@" -o 'jsonpath={.apiVersion} {.kind} {.metadata.name} {.metadata.uid}'); }
owner() { controller "$@" | sed 's/,"controller":true//'; }

# object APIVERSION KIND NAME [REFERENCE...]. $finalizer and $namespace are optional.
object() {
  create -n "${namespace:-$NS}" -f - <<YAML
apiVersion: $1
kind: $2
metadata:
  name: "$3"
  finalizers: [${finalizer:-}]
  ownerReferences: [$(commas "${@:4}")]
YAML
}
config() { object v1 ConfigMap "$@"; }
secret() { object v1 Secret "$@"; }
cluster_role() { object rbac.authorization.k8s.io/v1 ClusterRole "$@"; }

# own OBJECT REFERENCE...
own() { kubectl patch "$1" --type=merge -p "{\"metadata\":{\"ownerReferences\":[$(commas "${@:2}")]}}"; }

# set_status OBJECT YAML [FLAG...]
set_status() { kubectl patch "$1" --subresource=status --type=merge -p "status: $2" "${@:3}"; }

# condition TYPE STATUS REASON [MORE-FIELDS]
condition() {
  echo "{type: $1, status: '$2', reason: $3, message: set by the case, lastTransitionTime: '2024-01-01T00:00:00Z'${4:+, $4}}"
}

# crd KIND [SCOPE [GROUP]]: served at v1 and v1beta1, by default in the group $NS.example.com.
crd() {
  local plural=${1,,}s group=${3:-$NS.example.com}
  local rest='served: true, subresources: {status: {}}, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}'
  create -f - <<YAML
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: $plural.$group}
spec:
  group: $group
  scope: ${2:-Namespaced}
  names: {kind: $1, plural: $plural}
  versions: [{name: v1, storage: true, $rest}, {name: v1beta1, storage: false, $rest}]
YAML
  eventually kubectl get "$plural.$group"
}

# A Node named $NS, tainted so that the scheduler puts no other case's Pod on it.
node() {
  create -f - <<<"{apiVersion: v1, kind: Node, metadata: {name: $NS}, spec: {taints: [{key: $NS, effect: NoSchedule}]}}"
}

# template NAME [POD-SPEC-FIELDS]: a Pod template bound to that Node, unless $unbound is set.
template() {
  local place="nodeName: $NS, tolerations: [{operator: Exists}],"
  [[ -z ${unbound:-} ]] || place=
  echo "{metadata: {labels: {app: $1}}, spec: {$place terminationGracePeriodSeconds: 0,
    containers: [{name: app, image: 'example.invalid/app:1'}]${2:+, $2}}}"
}

# workload KIND NAME SPEC-FIELDS [POD-SPEC-FIELDS]
workload() {
  create -f - <<<"{apiVersion: apps/v1, kind: $1, metadata: {name: $2},
    spec: {selector: {matchLabels: {app: $2}}, template: $(template "$2" "${4:-}"), $3}}"
}

# deployment NAME REPLICAS [SPEC-FIELDS]: waits for its Pods. Its deadline outlasts any run.
deployment() {
  workload Deployment "$1" "replicas: $2, progressDeadlineSeconds: 86400${3:+, $3}"
  await_count "$2" pods -l "app=$1"
  await "deployment/$1" .status.observedGeneration 1
}

# job NAME SPEC-FIELDS
job() {
  create -f - <<<"{apiVersion: batch/v1, kind: Job, metadata: {name: $1},
    spec: {template: $(template "$1" 'restartPolicy: Never'), $2}}"
}

# cron_job NAME [SPEC-FIELDS]: its schedule names a day that never comes.
cron_job() {
  create -f - <<<"{apiVersion: batch/v1, kind: CronJob, metadata: {name: $1},
    spec: {schedule: '0 0 30 2 *', jobTemplate: {spec: {template: $(template "$1" 'restartPolicy: Never')}}${2:+, $2}}}"
}

# What a kubelet would report: ready POD, waiting POD PHASE REASON, exited POD PHASE CODE REASON.
container() { echo "{name: $1, image: 'example.invalid/app:1', imageID: '', restartCount: 0, ready: $2, state: $3}"; }
report() {
  set_status "pod/$1" "{phase: $2, containerStatuses: [$4]${5:+, $5}, conditions: [{type: PodScheduled, status: 'True'},
    {type: Ready, status: '$3', lastTransitionTime: '2024-01-01T00:00:00Z'}, {type: ContainersReady, status: '$3'}]}"
}
ready() { report "$1" Running True "$(container app true '{running: {}}')"; }
waiting() { report "$1" "$2" False "$(container app false "{waiting: {reason: $3}}")"; }
exited() { report "$1" "$2" False "$(container app false "{terminated: {exitCode: $3, reason: $4}}")"; }

# inventory Kustomization|HelmRelease NAME ID...: a reconciled Flux object that lists those ids.
# $spec (more spec fields) and $namespace are optional.
inventory() {
  local version=kustomize.toolkit.fluxcd.io/v1 entries=() id
  [[ $1 == Kustomization ]] || version=helm.toolkit.fluxcd.io/v2
  for id in "${@:3}"; do
    if [[ $id == *_HelmRelease ]]; then entries+=("{id: '$id', v: v2}"); else entries+=("{id: '$id', v: v1}"); fi
  done
  create -n "${namespace:-$NS}" -f - <<<"{apiVersion: $version, kind: $1, metadata: {name: $2},
    spec: {interval: 10m${spec:+, $spec}}}"
  set_status "$1/$2" "{observedGeneration: 1, inventory: {entries: [$(commas "${entries[@]}")]},
    conditions: [$(condition Ready True ReconciliationSucceeded)]}" -n "${namespace:-$NS}"
}

# flux_labels kustomize|helm NAME OBJECT...: the labels of that manager, in $namespace or $NS.
flux_labels() {
  kubectl label "${@:3}" "$1.toolkit.fluxcd.io/name=$2" "$1.toolkit.fluxcd.io/namespace=${namespace:-$NS}"
}

# application NAME RESOURCE...: a reconciled Argo CD Application that deploys to $NS of this
# cluster. $cluster (its name or server field), $health and $namespace are optional.
application() {
  local destination="{${cluster:-server: 'https://kubernetes.default.svc'}, namespace: $NS}"
  create -n "${namespace:-$NS}" -f - <<<"{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: $1},
    spec: {project: default, destination: $destination},
    status: {reconciledAt: '2024-01-01T00:00:00Z', health: {status: ${health:-Healthy}},
      sync: {status: Synced, comparedTo: {destination: $destination}}, resources: [$(commas "${@:2}")]}}"
}

# with_chart COMMAND...: runs it with the folder of a chart appended, whose one template is stdin.
with_chart() {
  local folder
  folder=$(mktemp -d)
  mkdir "$folder/templates"
  echo '{apiVersion: v2, name: chart, version: 1.0.0}' >"$folder/Chart.yaml"
  cat >"$folder/templates/all.yaml"
  "$@" "$folder"
  rm -r "$folder"
}

# grant NAME VERBS RESOURCES [FLAG...]: rights for alice, in $NS alone.
grant() {
  kubectl create role "$1" --verb="$2" --resource="$3" "${@:4}"
  kubectl create rolebinding "$1" --role="$1" --user="$ALICE"
}
