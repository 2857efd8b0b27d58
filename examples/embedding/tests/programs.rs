//! Runs the example programs.

#[test]
fn an_endless_script_does_not_starve_the_others() {
    let output = std::process::Command::new(env!("CARGO_BIN_EXE_tasks")).output().unwrap();
    assert_eq!(
        String::from_utf8(output.stdout).unwrap(),
        "producer finished\nconsumer: 1\nconsumer: 4\nconsumer: 9\nconsumer finished\nhog stopped: out of fuel\n"
    );
}

#[test]
fn the_greenhouse_keeps_its_state_across_an_update_and_a_reboot() {
    let output = std::process::Command::new(env!("CARGO_BIN_EXE_greenhouse")).output().unwrap();
    let text = String::from_utf8(output.stdout).unwrap();
    assert!(output.status.success() && text.contains("rejected an update"), "{text}");
    for expected in ["vent 1, at minute 2", "vent 2, at minute 3", "vent 3, at minute 4"] {
        assert!(text.contains(expected), "{text}");
    }
}
