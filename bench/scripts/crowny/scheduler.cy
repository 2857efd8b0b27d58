// A discrete-event simulation of a priority scheduler: n jobs on four cores, with time slices.
const CORE_COUNT = 4;
const TIME_SLICE = 10;

struct Heap<T> { items: [T], precedes: fn(T, T) -> bool }

impl<T> Heap<T> {
    fn new(precedes: fn(T, T) -> bool) -> Self { Heap { items: [], precedes } }

    fn push(&mut self, item: T) {
        let mut index = self.items.len();
        self.items.push(item);
        while index > 0 {
            let parent = (index - 1) / 2;
            if !(self.precedes)(item, self.items[parent]) { break; }
            self.items.swap(index, parent);
            index = parent;
        }
    }

    fn pop(&mut self) -> Option<T> {
        let items = self.items;
        if items.is_empty() { return None; }
        items.swap(0, items.len() - 1);
        let first = items.pop();
        let mut index = 0;
        while 2 * index + 1 < items.len() {
            let mut child = 2 * index + 1;
            if child + 1 < items.len() && (self.precedes)(items[child + 1], items[child]) { child += 1; }
            if !(self.precedes)(items[child], items[index]) { break; }
            items.swap(index, child);
            index = child;
        }
        Some(first)
    }
}

struct Job { id: int, priority: int, arrival_time: int, remaining_time: int }

enum Action { Arrive, EndSlice(Job), Wake(Job) }

struct Event { time: int, sequence: int, action: Action }

struct Statistics { job_count: int, total_latency: int, max_latency: int }

struct Scheduler {
    time: int,
    seed: int,
    event_count: int,
    idle_core_count: int,
    events: Heap<Event>,
    ready: Heap<Job>,
    statistics: [Statistics],
}

impl Scheduler {
    fn new() -> Self {
        Scheduler {
            time: 0,
            seed: 42,
            event_count: 0,
            idle_core_count: CORE_COUNT,
            events: Heap::new(|a, b| (a.time, a.sequence) < (b.time, b.sequence)),
            ready: Heap::new(|a, b| (a.priority, a.id) < (b.priority, b.id)),
            statistics: [Statistics { job_count: 0, total_latency: 0, max_latency: 0 }; 3],
        }
    }

    fn draw_random(&mut self, bound: int) -> int {
        self.seed = self.seed * 16_807 % 2_147_483_647;
        self.seed % bound
    }

    fn schedule_event(&mut self, delay: int, action: Action) {
        self.event_count += 1;
        self.events.push(Event { time: self.time + delay, sequence: self.event_count, action });
    }

    fn finish_job(&mut self, job: Job) {
        let latency = self.time - job.arrival_time;
        let statistics = self.statistics[job.priority];
        statistics.job_count += 1;
        statistics.total_latency += latency;
        statistics.max_latency = statistics.max_latency.max(latency);
    }

    fn dispatch_jobs(&mut self) {
        while self.idle_core_count > 0 {
            let Some(job) = self.ready.pop() else { return };
            let duration = job.remaining_time.min(TIME_SLICE);
            job.remaining_time -= duration;
            self.idle_core_count -= 1;
            self.schedule_event(duration, Action::EndSlice(job));
        }
    }

    fn run(&mut self, job_count: int) {
        let mut id = 0;
        self.schedule_event(0, Action::Arrive);
        while let Some(event) = self.events.pop() {
            self.time = event.time;
            match event.action {
                Action::Arrive => {
                    id += 1;
                    let priority = self.draw_random(3);
                    let remaining_time = 1 + self.draw_random(60);
                    self.ready.push(Job { id, priority, arrival_time: self.time, remaining_time });
                    if id < job_count { self.schedule_event(self.draw_random(17), Action::Arrive); }
                }
                Action::EndSlice(job) => {
                    self.idle_core_count += 1;
                    if job.remaining_time == 0 {
                        self.finish_job(job);
                    } else if self.draw_random(4) == 0 {
                        self.schedule_event(self.draw_random(200), Action::Wake(job));
                    } else {
                        self.ready.push(job);
                    }
                }
                Action::Wake(job) => self.ready.push(job),
            }
            self.dispatch_jobs();
        }
    }
}

let scheduler = Scheduler::new();
scheduler.run(args()[0].parse_int());
print(f"{scheduler.event_count} events in {scheduler.time} ticks");
for (priority, Statistics { job_count, total_latency, max_latency }) in scheduler.statistics.enumerate() {
    print(f"priority {priority}: {job_count} jobs, mean {total_latency / job_count.max(1)}, max {max_latency}");
}
