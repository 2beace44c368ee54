# Tenure's read-only questions about the selected object, as k9s plugins.
plugins:
  tenure-status:
    shortCut: F5
    description: Health
    scopes: [all]
    command: env
    args:
      - KUBECONFIG=$KUBECONFIG
      - sh
      - -c
      # A Node's namespace is empty.
      - &paged CLICOLOR_FORCE=1 tenure "$@" ${0:+"--namespace=$0"} 2>&1 | less -R
      - $NAMESPACE
      - status
      - $RESOURCE_NAME.$RESOURCE_GROUP/$NAME
      - --context=$CONTEXT
  tenure-history:
    shortCut: F6
    description: History
    scopes: [all]
    command: env
    args: ["KUBECONFIG=$KUBECONFIG", sh, -c, *paged, "$NAMESPACE", history, "$RESOURCE_NAME.$RESOURCE_GROUP/$NAME", "--context=$CONTEXT"]
  tenure-blame:
    shortCut: F7
    description: Blame
    scopes: [all]
    command: env
    args: ["KUBECONFIG=$KUBECONFIG", sh, -c, *paged, "$NAMESPACE", blame, "$RESOURCE_NAME.$RESOURCE_GROUP/$NAME", "--context=$CONTEXT"]
  tenure-tree:
    shortCut: F8
    description: Owns and uses
    scopes: [all]
    command: env
    args: ["KUBECONFIG=$KUBECONFIG", sh, -c, *paged, "$NAMESPACE", tree, "$RESOURCE_NAME.$RESOURCE_GROUP/$NAME", "--context=$CONTEXT"]
  tenure-impact:
    shortCut: F9
    description: If deleted
    scopes: [all]
    command: env
    args: ["KUBECONFIG=$KUBECONFIG", sh, -c, *paged, "$NAMESPACE", impact, "$RESOURCE_NAME.$RESOURCE_GROUP/$NAME", "--context=$CONTEXT"]
