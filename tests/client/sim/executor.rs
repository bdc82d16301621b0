//! Runs futures on one thread, jumping from each deadline to the next.

use std::cell::{Cell, RefCell};
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::future::poll_fn;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use ratecore::{Clock, Instant};

#[derive(Debug, Default)]
pub struct Executor {
    now: Cell<Instant>,
    running: Cell<usize>,
    /// Deadline, then order of asking, then task.
    timers: RefCell<BinaryHeap<Reverse<(Instant, u64, usize)>>>,
    timers_set: Cell<u64>,
}

impl Executor {
    pub async fn sleep(&self, duration: Duration) {
        self.wake_at(self.now.get() + duration, self.running.get());
        let mut woken = false;
        poll_fn(
            |_| if std::mem::replace(&mut woken, true) { Poll::Ready(()) } else { Poll::Pending },
        )
        .await;
    }

    /// Runs `tasks` to their end. They may wait on nothing but one `sleep` at a time.
    pub fn run(&self, tasks: impl Iterator<Item = impl Future<Output = ()>>) {
        let mut tasks: Vec<_> = tasks.map(Box::pin).collect();
        (0..tasks.len()).for_each(|task| self.wake_at(self.now.get(), task));
        let mut finished = 0;
        while let Some(Reverse((deadline, _, task))) = self.next_timer() {
            self.now.set(deadline);
            self.running.set(task);
            let poll = tasks[task].as_mut().poll(&mut Context::from_waker(Waker::noop()));
            finished += usize::from(poll.is_ready());
        }
        assert_eq!(finished, tasks.len(), "a task waits on something other than time");
    }

    fn wake_at(&self, deadline: Instant, task: usize) {
        let order = self.timers_set.replace(self.timers_set.get() + 1);
        self.timers.borrow_mut().push(Reverse((deadline, order, task)));
    }

    fn next_timer(&self) -> Option<Reverse<(Instant, u64, usize)>> {
        self.timers.borrow_mut().pop()
    }
}

impl Clock for &Executor {
    fn now(&self) -> Instant {
        self.now.get()
    }
}
