//! The memory that Linux's control groups leave this process. `sysinfo` sees only the topmost group, in every
//! version that our oldest Rust builds.

use std::fs;
use std::path::Path;

use procfs_core::process::{MountInfo, MountInfos};
use procfs_core::{FromRead, ProcessCGroup, ProcessCGroups};

/// The least room in the process's group and those above it. `proc` is its folder in `/proc`.
pub fn room(proc: &Path) -> Option<u64> {
    let groups = ProcessCGroups::from_file(proc.join("cgroup")).ok()?.0;
    let mounts = MountInfos::from_file(proc.join("mountinfo")).ok()?.0;
    mounts.iter().flat_map(|mount| groups.iter().filter_map(move |group| room_under(mount, group))).min()
}

fn room_under(mount: &MountInfo, group: &ProcessCGroup) -> Option<u64> {
    // A group's own usage figure includes its page cache, which the OS would give back.
    let (limit_file, used_key) = match &*mount.fs_type {
        "cgroup2" if group.hierarchy == 0 => ("memory.max", "anon "),
        "cgroup" if group.controllers.iter().any(|name| name == "memory") => ("memory.limit_in_bytes", "total_rss "),
        _ => return None,
    };
    // A container mounts only its own branch.
    let branch = Path::new(&group.pathname).strip_prefix(&mount.root).ok()?;
    let rooms = branch.ancestors().filter_map(|level| {
        let read = |name| fs::read_to_string(mount.mount_point.join(level).join(name)).ok();
        // No limit reads `max`.
        let limit: u64 = read(limit_file)?.trim().parse().ok()?;
        let used = read("memory.stat")?.lines().find_map(|line| line.strip_prefix(used_key)?.parse().ok())?;
        Some(limit.saturating_sub(used))
    });
    rooms.min()
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    /// Each version's line in `cgroup`, mount type, limit file, key for what is used, and lack of a limit.
    const VERSIONS: [[&str; 5]; 2] = [
        ["4:memory", "cgroup", "memory.limit_in_bytes", "total_rss", "9223372036854771712"],
        ["0:", "cgroup2", "memory.max", "anon", "max"],
    ];

    /// For a process in `/a/b/c`, with `root` mounted. Each level has a folder, a limit and a usage.
    fn assert_room(root: &str, levels: &[(&str, Option<u64>, u64)], expected: u64) {
        for [line, kind, limit_file, used_key, unlimited] in VERSIONS {
            let proc = tempfile::tempdir().unwrap();
            let mount = proc.path().join("mount");
            fs::write(proc.path().join("cgroup"), format!("7:cpu:/other\n{line}:/a/b/c\n")).unwrap();
            let mounts = format!("40 36 0:36 {root} {} rw - {kind} {kind} rw,memory\n", mount.display());
            fs::write(proc.path().join("mountinfo"), mounts).unwrap();
            for &(level, limit, used) in levels {
                let (folder, limit) = (mount.join(level), limit.map_or(unlimited.into(), |limit| limit.to_string()));
                fs::create_dir_all(&folder).unwrap();
                fs::write(folder.join(limit_file), limit + "\n").unwrap();
                fs::write(folder.join("memory.stat"), format!("{used_key}_huge 7\n{used_key} {used}\n")).unwrap();
            }
            assert_eq!(room(proc.path()), Some(expected), "{kind}");
        }
    }

    #[test]
    fn a_nested_limit_counts_and_a_neighbours_does_not() {
        assert_room("/", &[("a", None, 90), ("a/b/c", Some(200), 10), ("other", Some(1), 0)], 190);
    }

    #[test]
    fn a_parents_limit_is_shared_with_its_other_children() {
        assert_room("/", &[("a", Some(300), 250), ("a/b", None, 10), ("a/b/c", Some(200), 10)], 50);
        assert_room("/", &[("a", Some(300), 301), ("a/b/c", None, 10)], 0);
    }

    #[test]
    fn a_container_sees_only_its_branch() {
        assert_room("/a/b/c", &[("", Some(200), 10)], 190);
        assert_room("/a/b", &[("", Some(200), 10), ("c", Some(100), 10)], 90);
    }
}
