//! A process reads each variable once, so a test of one runs itself again as a child.

use std::ffi::OsStr;
use std::process::Command;

const CHILD: &str = "TIERMUL_TEST_CHILD";

/// Runs `check` in a new process for each value of the variable, and returns what each wrote to stderr.
/// In the child it returns nothing.
pub fn with_variable(name: &str, values: impl IntoIterator<Item: AsRef<OsStr>>, check: fn(&str)) -> Vec<String> {
    if std::env::var_os(CHILD).is_some() {
        check(&std::env::var_os(name).unwrap().to_string_lossy());
        return Vec::new();
    }
    let run = |value: &OsStr| {
        let child = Command::new(std::env::current_exe().unwrap())
            .args(["--exact", std::thread::current().name().unwrap()])
            .env(CHILD, "1")
            .env(name, value)
            .output()
            .unwrap();
        let log = String::from_utf8_lossy(&child.stdout);
        assert!(child.status.success() && log.contains(" 1 passed"), "with {value:?}: {log}");
        String::from_utf8(child.stderr).unwrap()
    };
    values.into_iter().map(|value| run(value.as_ref())).collect()
}
