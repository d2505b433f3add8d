//! The target folders of the tests' cargo calls. Cargo locks one for a whole build, most of which
//! keeps a single core busy, so tests that run at once take different ones.

use crate::checkout;
use std::path::PathBuf;
use std::sync::Mutex;

/// Each costs one more build of the dependencies.
const LANES: usize = 2;

/// How many threads have each.
static USERS: Mutex<[usize; LANES]> = Mutex::new([0; LANES]);

struct Lane(usize);

impl Lane {
    fn take() -> Self {
        let mut users = USERS.lock().unwrap();
        let freest = (0..LANES).min_by_key(|lane| users[*lane]).unwrap();
        users[freest] += 1;
        Self(freest)
    }
}

impl Drop for Lane {
    fn drop(&mut self) {
        USERS.lock().unwrap()[self.0] -= 1;
    }
}

/// The same for all of a test, which has a thread of its own.
pub fn target_dir() -> PathBuf {
    thread_local!(static OWN: Lane = Lane::take());
    checkout().join(format!("target/consumers/{}", OWN.with(|lane| lane.0)))
}

/// For the checkout's own packages, so that each is built once.
pub fn workspace_target_dir() -> PathBuf {
    checkout().join("target/consumers/workspace")
}
