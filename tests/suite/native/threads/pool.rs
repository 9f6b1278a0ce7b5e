//! The library's own workers. A process has one pool, so each test runs itself again as a child.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use std::{env, fs, thread};

use tiermul::Matmul;

use super::{Large, random};
use crate::harness::layout::Layout;

const CHILD: &str = "TIERMUL_TEST_CHILD";
/// Turns a hang into a failure.
const ALARM_SECONDS: u32 = 300;

/// The threads that have started since it was made.
struct Workers(BTreeSet<PathBuf>);

impl Workers {
    fn from_now() -> Self {
        Self(Self(BTreeSet::new()).list())
    }

    fn list(&self) -> BTreeSet<PathBuf> {
        let threads = fs::read_dir("/proc/self/task").unwrap().map(|entry| entry.unwrap().path());
        threads.filter(|thread| !self.0.contains(thread)).collect()
    }

    /// Threads that have been joined may stay listed for a moment.
    fn assert_count(&self, count: usize) {
        wait_until(|| self.list().len() <= count);
        assert_eq!(self.list().len(), count);
    }
}

fn in_new_process(check: fn(&Workers)) {
    if env::var_os(CHILD).is_some() {
        set_alarm();
        return check(&Workers::from_now());
    }
    let mut command = Command::new(env::current_exe().unwrap());
    command.args(["--exact", thread::current().name().unwrap()]).env(CHILD, "1");
    let child = command.output().unwrap();
    let log = String::from_utf8_lossy(&child.stdout);
    assert!(child.status.success() && log.contains(" 1 passed"), "{}: {log}", child.status);
}

fn set_alarm() {
    // SAFETY: it has no conditions.
    unsafe { libc::alarm(ALARM_SECONDS) };
}

#[track_caller]
fn wait_until(mut holds: impl FnMut() -> bool) {
    let pause = || thread::sleep(Duration::from_millis(20));
    assert!((0..3000).any(|attempt| {
        (attempt > 0).then(pause);
        holds()
    }));
}

/// The workers that a product on this many threads gets.
fn helpers(threads: usize) -> usize {
    threads.min(thread::available_parallelism().unwrap().get()) - 1
}

#[test]
fn workers_start_when_needed_and_are_kept_until_they_are_idle() {
    in_new_process(|workers| {
        let large = Large::new(1);
        let a = random::<f32>(&[48, 48], Layout::ROW_MAJOR, 1);
        Matmul::new().threads(8).run(a.view(), a.view(), a.clone().view_mut()).unwrap();
        workers.assert_count(0);
        for _ in 0..2 {
            // A stall may let a worker retire early.
            wait_until(|| {
                large.check(Matmul::new().threads(2));
                let first = workers.list();
                (0..10).for_each(|_| large.check(Matmul::new().threads(2)));
                first.len() == helpers(2) && workers.list() == first
            });
            workers.assert_count(0);
        }
    });
}

#[test]
fn there_are_never_more_threads_than_cores() {
    in_new_process(|workers| {
        let large = Large::new(1);
        workers.assert_count(0);
        for threads in [1000, usize::MAX] {
            wait_until(|| {
                large.check(Matmul::new().threads(threads));
                (helpers(4)..=helpers(threads)).contains(&workers.list().len())
            });
        }
    });
}

/// How often a thread has left its core, if it is asleep.
fn switches_if_asleep(thread: &Path) -> Option<u64> {
    let status = fs::read_to_string(thread.join("status")).ok()?;
    let counts = status.lines().filter_map(|line| line.split_once("ctxt_switches:"));
    status.contains("State:\tS").then(|| counts.map(|(_, count)| count.trim().parse::<u64>().unwrap()).sum())
}

#[test]
fn idle_workers_sleep_until_the_next_product() {
    in_new_process(|workers| {
        let large = Large::new(1);
        workers.assert_count(0);
        // After a product, the worker has been woken and then sleeps without being scheduled at all.
        let nap = || {
            large.check(Matmul::new().threads(2));
            let worker = workers.list().pop_first()?;
            let [before, after] = [(); 2].map(|()| {
                thread::sleep(Duration::from_millis(100));
                switches_if_asleep(&worker)
            });
            (before == after).then_some((worker, after?))
        };
        wait_until(|| {
            helpers(2) == 0 || nap().zip(nap()).is_some_and(|(first, next)| first.0 == next.0 && first.1 < next.1)
        });
    });
}

/// Sets the soft limit on the address space, and returns the old one.
fn limit_address_space(bytes: libc::rlim_t) -> libc::rlim_t {
    let mut old = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: both pointers are to live values.
    unsafe {
        assert_eq!(libc::getrlimit(libc::RLIMIT_AS, &raw mut old), 0);
        assert_eq!(libc::setrlimit(libc::RLIMIT_AS, &libc::rlimit { rlim_cur: bytes, ..old }), 0);
    }
    old.rlim_cur
}

/// Starts a thread with a stack of Rust's default size. Unlike Rust's own, it allocates nothing once it runs.
fn start_sleeper() -> bool {
    extern "C" fn sleep(_: *mut libc::c_void) -> *mut libc::c_void {
        loop {
            // SAFETY: it has no conditions.
            unsafe { libc::pause() };
        }
    }
    // SAFETY: the attributes are initialised before they are used, and both pointers are to live values.
    unsafe {
        let (mut thread, mut attributes) = (0, std::mem::zeroed());
        assert_eq!(libc::pthread_attr_init(&raw mut attributes), 0);
        assert_eq!(libc::pthread_attr_setstacksize(&raw mut attributes, 2 << 20), 0);
        libc::pthread_create(&raw mut thread, &raw const attributes, sleep, std::ptr::null_mut()) == 0
    }
}

#[test]
fn a_failed_spawn_leaves_the_work_to_the_caller() {
    in_new_process(|workers| {
        let large = Large::new(1);
        workers.assert_count(0);
        // The C library keeps the stacks of ended threads, so sleepers must use those up.
        let mut c = large.before.clone();
        let old = limit_address_space(0);
        let sleepers = (0..).take_while(|_| start_sleeper()).count();
        large.run(Matmul::new().threads(2), &mut c);
        limit_address_space(old);
        assert!(crate::harness::sample::bits(&c.buffer) == large.serial);
        workers.assert_count(sleepers);

        wait_until(|| {
            large.check(Matmul::new().threads(2));
            workers.list().len() == sleepers + helpers(2)
        });
    });
}

/// The wait status of a forked child that runs the product on two threads: 0 if it got a worker and the right bits.
fn status_of_fork(large: &Large) -> i32 {
    let mut status = -1;
    // SAFETY: the child takes no lock but the allocator's, which `fork` keeps usable, and ends in `_exit`.
    unsafe {
        match libc::fork() {
            0 => {
                set_alarm();
                let right = std::panic::catch_unwind(|| {
                    let workers = Workers::from_now();
                    wait_until(|| {
                        large.check(Matmul::new().threads(2));
                        workers.list().len() == helpers(2)
                    });
                });
                libc::_exit(i32::from(right.is_err()));
            }
            child => libc::waitpid(child, &raw mut status, 0),
        };
    }
    status
}

#[test]
fn a_forked_child_gets_workers_of_its_own() {
    in_new_process(|_| {
        let (large, done) = (Large::new(1), AtomicBool::new(false));
        large.check(Matmul::new().threads(2));
        assert_eq!(status_of_fork(&large), 0);
        // These mostly come in the middle of another thread's product, with the pool locked.
        let statuses = thread::scope(|scope| {
            scope.spawn(|| {
                while !done.load(Ordering::Relaxed) {
                    large.check(Matmul::new().threads(2));
                }
            });
            let statuses = [(); 10].map(|()| status_of_fork(&large));
            done.store(true, Ordering::Relaxed);
            statuses
        });
        assert_eq!(statuses, [0; 10]);
    });
}

/// A field of a thread's status, or nothing if it has ended.
fn status_field(thread: &Path, name: &str) -> Option<String> {
    let status = fs::read_to_string(thread.join("status")).ok()?;
    status.lines().find_map(|line| Some(line.strip_prefix(name)?.strip_prefix(":\t")?.to_owned()))
}

fn own_status_field(name: &str) -> Option<String> {
    status_field(Path::new("/proc/thread-self"), name)
}

#[test]
fn workers_block_every_signal_but_faults_whatever_their_spawner_blocks() {
    in_new_process(|workers| {
        let large = Large::new(1);
        workers.assert_count(0);
        // SAFETY: a set is plain integers, and each pointer is to a live one.
        unsafe {
            let mut set = std::mem::zeroed();
            libc::sigaddset(&raw mut set, libc::SIGBUS);
            libc::pthread_sigmask(libc::SIG_SETMASK, &raw const set, std::ptr::null_mut());
        }
        let before = own_status_field("SigBlk");
        let bits = |signals: &[i32]| signals.iter().map(|signal| 1 << (signal - 1)).sum::<u64>();
        let programs = bits(&[libc::SIGINT, libc::SIGTERM, libc::SIGCHLD, libc::SIGUSR1, libc::SIGRTMIN()]);
        let faults = bits(&[libc::SIGSEGV, libc::SIGBUS, libc::SIGFPE, libc::SIGILL]);
        let is_right = |mask: String| u64::from_str_radix(&mask, 16).unwrap() & (programs | faults) == programs;
        wait_until(|| {
            large.check(Matmul::new().threads(2));
            workers
                .list()
                .iter()
                .filter_map(|worker| status_field(worker, "SigBlk"))
                .map(is_right)
                .eq(vec![true; helpers(2)])
        });
        assert_eq!(own_status_field("SigBlk"), before);
    });
}

#[test]
fn a_pinned_first_caller_gets_a_free_worker_and_keeps_its_pin() {
    in_new_process(|workers| {
        let (large, helpers, free) = (Large::new(1), helpers(2), own_status_field("Cpus_allowed"));
        workers.assert_count(0);
        // SAFETY: a set is plain integers, and has the size that is given.
        unsafe {
            let mut set = std::mem::zeroed();
            libc::CPU_SET(libc::sched_getcpu() as usize, &mut set);
            assert_eq!(libc::sched_setaffinity(0, size_of_val(&set), &raw const set), 0);
        }
        let pinned = own_status_field("Cpus_allowed");
        wait_until(|| {
            large.check(Matmul::new().threads(2));
            workers.list().iter().map(|worker| status_field(worker, "Cpus_allowed")).eq(vec![free.clone(); helpers])
        });
        assert_eq!(own_status_field("Cpus_allowed"), pinned);
    });
}
