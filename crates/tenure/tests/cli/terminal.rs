//! What reaches the terminal.

use std::io;

use crate::{Home, finish};

const WEB_CONFIG: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: web}\n";

#[test]
fn the_demo_shows_drift_a_plan_and_a_history() {
    for (topic, shown) in [("", "declared 3, live 7"), ("plan", "overwrites"), ("history", "revision 2")] {
        let demo = Home::new().run(format!("demo {topic}").trim());
        assert_eq!((demo.code, demo.err.as_str()), (0, ""));
        assert!(demo.out.contains(shown), "{}", demo.out);
    }
}

#[test]
fn the_demo_also_explains_a_failure_and_its_origin() {
    let demo = Home::new().run("demo").out;
    assert!(demo.contains("failing  CrashLoopBackOff in container app of Pod billing-"), "{demo}");
    assert!(demo.contains("deployed by Release shop/billing  recorded"), "{demo}");
}

#[test]
fn the_exit_code_tells_findings_from_gaps() {
    let home = Home::new();
    let code = |kind: &str, name: &str| {
        home.diff(&format!("{{apiVersion: v1, kind: {kind}, metadata: {{name: {name}}}}}")).code
    };
    assert_eq!(
        [code("ServiceAccount", "default"), code("ServiceAccount", "other"), code("Secret", "db")],
        [0, 1, 3]
    );
}

#[test]
fn control_characters_are_spelled_out() {
    let run = Home::new().diff(&format!(
        "{WEB_CONFIG}data: {{\"a\\e[2J\": \"\\e]0;x\\a\", web.conf: \"\\e[1A\\n\\u202e\\n\"}}"
    ));
    assert!(run.out.contains(r#"data["a\u001b[2J"]"#) && run.out.contains(r"- \u{1b}[1A"), "{}", run.out);
    assert!(!run.out.contains(['\u{1b}', '\u{7}', '\u{202e}']));
}

#[test]
fn colour_is_for_terminals_and_yields_to_no_color() {
    let home = Home::new();
    let coloured = |variables: &[(&str, &str)]| {
        finish(home.command("demo").envs(variables.to_vec()), "").out.contains('\u{1b}')
    };
    assert!(!coloured(&[]));
    assert!(coloured(&[("CLICOLOR_FORCE", "1")]));
    assert!(!coloured(&[("CLICOLOR_FORCE", "1"), ("NO_COLOR", "1")]));
}

#[test]
fn a_closed_pipe_is_quiet_and_keeps_the_exit_code() {
    let home = Home::new();
    home.write("a.yaml", WEB_CONFIG);
    for (arguments, code) in
        [("diff --from shop.snapshot -f a.yaml", 1), ("demo -o json", 0), ("completions bash", 0)]
    {
        let (reader, writer) = io::pipe().unwrap();
        drop(reader);
        let run = finish(home.command(arguments).stdout(writer), "");
        assert_eq!((run.code, run.err.as_str()), (code, ""), "{arguments}");
    }
}

#[test]
#[cfg(unix)]
fn as_a_plugin_it_calls_itself_kubectl_tenure() {
    use std::os::unix::process::CommandExt;
    let help = finish(Home::new().command("diff --help").arg0("/usr/bin/kubectl-tenure"), "").out;
    assert!(help.contains("Usage: kubectl tenure diff"), "{help}");
}

#[test]
fn markup_in_a_comment_stays_text() {
    let manifest = format!("{WEB_CONFIG}data: {{web.conf: '<b>@all</b> | `x`', plain: '[a](b) @all'}}");
    let comment =
        finish(&mut Home::new().command("diff --from shop.snapshot -f - -o markdown"), &manifest).out;
    assert!(
        comment.contains("<code>&#34;&#60;b&#62;&#64;all&#60;&#47;b&#62; &#124; &#96;x&#96;&#34;</code>"),
        "{comment}"
    );
    assert!(comment.contains("| `data.plain` | removed | `\"[a](b) @all\"` |"), "{comment}");
}
