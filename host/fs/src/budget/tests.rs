use std::sync::Barrier;

use super::*;

const MIB: usize = 1 << 20;

fn holding(budget: &MemoryBudget, purpose: Purpose, bytes: usize) -> Charge {
    let mut charge = budget.charge(purpose);
    charge.try_grow(bytes).unwrap();
    charge
}

#[test]
fn work_that_cannot_all_fit_takes_turns_and_all_finishes() {
    for purpose in [Purpose::Query, Purpose::Run { most: 20 * MIB }] {
        let (budget, start) = (MemoryBudget::new(64 * MIB), Barrier::new(16));
        let work = || {
            let mut charge = budget.charge(purpose);
            start.wait();
            for _ in 0..20 {
                charge.grow(MIB, &Cancel::new()).unwrap();
                assert!(budget.used() <= 64 * MIB);
                std::thread::sleep(Duration::from_micros(100));
            }
        };
        std::thread::scope(|scope| (0..16).for_each(|_| _ = scope.spawn(work)));
        assert_eq!(budget.used(), 0);
    }
}

#[test]
fn waiting_ends_at_the_deadline_and_a_small_query_does_not_wait() {
    let budget = MemoryBudget::new(64 * MIB);
    let _large = holding(&budget, Purpose::Query, 40 * MIB);
    let cancel = Cancel::new().with_timeout(Duration::from_millis(20));
    assert_eq!(budget.charge(Purpose::Query).grow(10 * MIB, &cancel), Err(Error::TimedOut));
    assert_eq!(budget.charge(Purpose::Query).try_grow(MIB), Ok(()));
}

#[test]
fn a_query_never_waits_for_a_guest_and_guests_leave_it_room() {
    let budget = MemoryBudget::new(64 * MIB);
    let mut guest = holding(&budget, Purpose::Run { most: usize::MAX }, 56 * MIB);
    assert_eq!(guest.poll_grow(1), Poll::Ready(Err(budget.exceeded())));
    let mut query = holding(&budget, Purpose::Query, 8 * MIB);
    assert_eq!(query.poll_grow(1), Poll::Ready(Err(budget.exceeded())));
}

#[test]
fn kept_state_is_evicted_only_as_far_as_it_helps() {
    struct Idle(Mutex<Vec<Charge>>);
    impl Evict for Idle {
        fn evict_one(&self) -> bool {
            self.0.lock().pop().is_some()
        }
    }
    let budget = MemoryBudget::new(64 * MIB);
    let idle =
        Arc::new(Idle(Mutex::new((0..5).map(|_| holding(&budget, Purpose::Kept, 10 * MIB)).collect())));
    budget.add_evictor(Arc::downgrade(&idle) as _);
    assert_eq!(budget.charge(Purpose::Query).try_grow(65 * MIB), Err(budget.exceeded()));
    assert_eq!(budget.charge(Purpose::Kept).try_grow(10 * MIB), Err(budget.exceeded()));
    assert_eq!(idle.0.lock().len(), 5);
    let _query = holding(&budget, Purpose::Query, 30 * MIB);
    assert_eq!(idle.0.lock().len(), 3);
}

#[test]
fn a_query_is_charged_its_peak_until_it_ends() {
    let budget = MemoryBudget::new(8 * MIB);
    let memory = QueryMemory::new(&budget, &Cancel::new());
    (0..10).for_each(|_| memory.charge().grow(4 * MIB).unwrap());
    assert!((3 * MIB..=4 * MIB).contains(&budget.used()));
    assert_eq!(memory.charge().grow_to(9 * MIB), Err(budget.exceeded()));
    drop(memory);
    assert_eq!(budget.used(), 0);
}
