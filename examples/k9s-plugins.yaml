# Tenure's read-only questions about the selected object, as k9s plugins.
plugins:
  tenure-status:
    shortCut: F5
    description: Health
    scopes: [all]
    command: sh
    args: [-c, &paged 'CLICOLOR_FORCE=1 tenure "$@" 2>&1 | less -R', sh, status, "$RESOURCE_NAME.$RESOURCE_GROUP/$NAME", "--namespace=$NAMESPACE", "--context=$CONTEXT"]
  tenure-history:
    shortCut: F6
    description: History
    scopes: [all]
    command: sh
    args: [-c, *paged, sh, history, "$RESOURCE_NAME.$RESOURCE_GROUP/$NAME", "--namespace=$NAMESPACE", "--context=$CONTEXT"]
  tenure-blame:
    shortCut: F7
    description: Blame
    scopes: [all]
    command: sh
    args: [-c, *paged, sh, blame, "$RESOURCE_NAME.$RESOURCE_GROUP/$NAME", "--namespace=$NAMESPACE", "--context=$CONTEXT"]
  tenure-tree:
    shortCut: F8
    description: Owns and uses
    scopes: [all]
    command: sh
    args: [-c, *paged, sh, tree, "$RESOURCE_NAME.$RESOURCE_GROUP/$NAME", "--namespace=$NAMESPACE", "--context=$CONTEXT"]
  tenure-impact:
    shortCut: F9
    description: If deleted
    scopes: [all]
    command: sh
    args: [-c, *paged, sh, impact, "$RESOURCE_NAME.$RESOURCE_GROUP/$NAME", "--namespace=$NAMESPACE", "--context=$CONTEXT"]
