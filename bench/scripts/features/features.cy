// One workload for each part of the language and the library. Each public function builds an input
// of `size` elements, and returns the closure that is timed. features.lua does the same jobs.

fn create_numbers(size: int) -> [int] {
    let mut state = 1;
    [{ state = (state * 75 + 74) % 65537; state }; size]
}

fn create_words(size: int) -> [str] {
    const STEMS = ["pump", "valve", "temperature", "fan", "door", "pressure", "led"];
    create_numbers(size).map(|number| f"{STEMS[number % 7]}{number % size}")
}

fn create_lines(size: int) -> [str] {
    create_words(size).map(|word| f"  set {word}=on ")
}

// Arrays

pub fn array_push_pop(size: int) -> fn() -> int {
    || {
        let stack: [int] = [];
        for index in 0..size { stack.push(index & 255); }
        let mut total = 0;
        while !stack.is_empty() { total += stack.pop(); }
        total
    }
}

pub fn array_insert_remove(size: int) -> fn() -> int {
    || {
        let queue = [0; 16];
        let mut total = 0;
        for index in 0..size {
            queue.insert(index & 15, index & 255);
            total += queue.remove(0);
        }
        total
    }
}

pub fn array_copy(size: int) -> fn() -> int {
    let numbers = create_numbers(size);
    || {
        let copy = numbers.slice(size / 2, size);
        copy.extend(numbers);
        copy.len() + copy[size]
    }
}

pub fn array_search(size: int) -> fn() -> int {
    let numbers = create_numbers(size);
    || numbers.contains(-1) as int + numbers.position(|number| number > 70_000).unwrap_or(size)
}

pub fn array_map_filter(size: int) -> fn() -> int {
    let numbers = create_numbers(size);
    || numbers.map(|it| it & 1023).filter(|it| it > 300).fold(0, |total, it| total ^ it)
}

pub fn array_sum_max(size: int) -> fn() -> int {
    let numbers = create_numbers(size);
    || numbers.sum() + numbers.max().unwrap() - numbers.min().unwrap()
}

pub fn array_fill_reverse(size: int) -> fn() -> int {
    let numbers = create_numbers(size);
    || {
        numbers.fill(7);
        numbers[0] = size;
        numbers.reverse();
        numbers[size - 1]
    }
}

pub fn array_equality(size: int) -> fn() -> int {
    let (left, right) = (create_numbers(size), create_numbers(size));
    || (left == right) as int
}

pub fn array_grid(size: int) -> fn() -> int {
    || {
        let grid = [[1; 10]; size / 10];
        for row in 1..size / 10 {
            for column in 1..10 {
                grid[row][column] = (grid[row - 1][column] + grid[row][column - 1]) & 4095;
            }
        }
        grid[size / 10 - 1][9]
    }
}

// Sorting

struct Reading { channel: int, level: int }

pub fn sort_integers(size: int) -> fn() -> int {
    let numbers = create_numbers(size);
    || {
        let copy = numbers.clone();
        copy.sort();
        copy[size / 2]
    }
}

pub fn sort_strings(size: int) -> fn() -> int {
    let words = create_words(size);
    || {
        let copy = words.clone();
        copy.sort();
        copy[size / 2].len()
    }
}

pub fn sort_by_key(size: int) -> fn() -> int {
    let readings = create_numbers(size).map(|level| Reading { channel: level & 7, level });
    || {
        let copy = readings.clone();
        copy.sort_by_key(|reading| reading.level);
        copy[size / 2].channel
    }
}

// Maps

fn create_map(size: int) -> {int: int} {
    let levels: {int: int} = {};
    for index in 0..size { levels[index * 977] = index & 255; }
    levels
}

pub fn map_insert(size: int) -> fn() -> int {
    || create_map(size)[977]
}

pub fn map_lookup(size: int) -> fn() -> int {
    let levels = create_map(size);
    || {
        let mut total = 0;
        for index in 0..size { total += levels[index * 977] + levels.get(index * 977 + 1, 1); }
        total
    }
}

pub fn map_remove(size: int) -> fn() -> int {
    || {
        let window: {int: int} = {};
        let (width, mut total) = (size / 10, 0);
        for index in 0..size {
            window[index * 977] = index & 255;
            if index >= width { total += window.remove((index - width) * 977); }
        }
        total
    }
}

pub fn map_iterate(size: int) -> fn() -> int {
    let levels = create_map(size);
    || {
        let mut total = 0;
        for (key, level) in levels { total += (key & 1) + level; }
        total
    }
}

pub fn map_clone(size: int) -> fn() -> int {
    let levels = create_map(size);
    || levels.clone()[977]
}

pub fn map_string_keys(size: int) -> fn() -> int {
    let words = create_words(size);
    || {
        let counts: {str: int} = {};
        for word in words { counts[word] = counts.get(word, 0) + 1; }
        counts[words[0]]
    }
}

// Structs, closures and enums

struct Link { level: int, next: Link? }

struct Counter { count: int, limit: int }

impl Counter {
    fn add(&mut self, amount: int) -> bool {
        self.count += amount;
        if self.count < self.limit { return false; }
        self.count = 0;
        true
    }
}

enum Event { Tick, Press(int), Move { x: int, y: int } }

enum Tree { Leaf(int), Branch(Tree, Tree) }

pub fn struct_garbage(size: int) -> fn() -> int {
    || {
        let recent = [Reading { channel: 0, level: 0 }; 8];
        for index in 0..size { recent[index & 7] = Reading { channel: index & 3, level: index }; }
        recent[3].level
    }
}

pub fn struct_list(size: int) -> fn() -> int {
    || {
        let mut list: Link? = None;
        for index in 0..size { list = Link { level: index & 255, next: list }; }
        let mut total = 0;
        while let Some(link) = list {
            total += link.level;
            list = link.next;
        }
        total
    }
}

pub fn struct_method(size: int) -> fn() -> int {
    let counter = Counter { count: 0, limit: 100 };
    || {
        let mut overflow_count = 0;
        for index in 0..size {
            if counter.add(index & 15) { overflow_count += 1; }
        }
        overflow_count
    }
}

fn create_scaler(factor: int) -> fn(int) -> int {
    |level| level * factor
}

pub fn closure_create(size: int) -> fn() -> int {
    || {
        let scalers = [create_scaler(1); 8];
        for index in 0..size { scalers[index & 7] = create_scaler(index); }
        scalers[3](2)
    }
}

pub fn closure_call(size: int) -> fn() -> int {
    let scalers = [0, 1, 2, 3].map(create_scaler);
    || {
        let mut total = 0;
        for index in 0..size { total += scalers[index & 3](index & 255); }
        total
    }
}

pub fn enum_match(size: int) -> fn() -> int {
    let events = create_numbers(size).map(|number| match number % 3 {
        0 => Event::Tick,
        1 => Event::Press(number & 15),
        _ => Event::Move { x: number & 7, y: number & 31 },
    });
    || {
        let mut total = 0;
        for event in events {
            match event {
                Event::Tick => total += 1,
                Event::Press(key) => total += key,
                Event::Move { x, y } => total += y - x,
            }
        }
        total
    }
}

fn build_tree(leaf_count: int) -> Tree {
    if leaf_count == 1 { return Tree::Leaf(3); }
    Tree::Branch(build_tree(leaf_count >> 1), build_tree(leaf_count + 1 >> 1))
}

fn sum_tree(tree: Tree) -> int {
    match tree {
        Tree::Leaf(level) => level,
        Tree::Branch(left, right) => sum_tree(left) + sum_tree(right),
    }
}

pub fn enum_tree(size: int) -> fn() -> int {
    || sum_tree(build_tree(size / 2))
}

fn check_level(level: int) -> Result<int, str> {
    if level & 7 == 0 { Err("out of range") } else { Ok(level & 255) }
}

fn add_levels(first: int, second: int) -> Result<int, str> {
    Ok(check_level(first)? + check_level(second)?)
}

pub fn result_propagate(size: int) -> fn() -> int {
    || {
        let mut total = 0;
        for index in 0..size { total += add_levels(index, index + 3).unwrap_or(1); }
        total
    }
}

// Strings

pub fn string_append(size: int) -> fn() -> int {
    let words = create_words(size);
    || {
        let mut text = "";
        for word in words {
            text += word;
            text += ";";
        }
        text.len()
    }
}

pub fn string_join(size: int) -> fn() -> int {
    let words = create_words(size);
    || words.join(", ").len()
}

pub fn string_repeat(size: int) -> fn() -> int {
    || "-=".repeat(size).len()
}

pub fn string_split(size: int) -> fn() -> int {
    let text = create_words(size).join(",");
    || text.split(',').len()
}

pub fn string_words(size: int) -> fn() -> int {
    let text = create_words(size).join(" ");
    || {
        let mut total = 0;
        for word in text.split_whitespace() { total += word.len(); }
        total
    }
}

pub fn string_lines(size: int) -> fn() -> int {
    let text = create_lines(size).join("\n") + "\n";
    || {
        let mut total = 0;
        for line in text.lines() { total += line.len(); }
        total
    }
}

pub fn string_chars(size: int) -> fn() -> int {
    let text = "größe: 12 ".repeat(size / 10);
    || {
        let mut total = 0;
        for character in text.chars() { total += character as int; }
        total
    }
}

pub fn string_find(size: int) -> fn() -> int {
    let text = create_words(size).join(" ") + " pump!";
    || text.find("pump!")
}

pub fn string_rfind(size: int) -> fn() -> int {
    let lines = create_lines(size);
    || lines.fold(0, |total, line| total + line.rfind('=').unwrap_or(0))
}

pub fn string_replace(size: int) -> fn() -> int {
    let text = create_words(size).join(" ");
    || text.replace("pump", "compressor").len()
}

pub fn string_uppercase(size: int) -> fn() -> int {
    let text = create_words(size).join(" ");
    || text.to_uppercase()[0]
}

pub fn string_fields(size: int) -> fn() -> int {
    let lines = create_lines(size);
    || {
        let mut total = 0;
        for line in lines {
            let (key, value) = line.trim().strip_prefix("set ").unwrap().split_once('=').unwrap();
            total += key.len() - value.len();
        }
        total
    }
}

pub fn string_match(size: int) -> fn() -> int {
    let names = create_words(size).map(|word| word.slice(0, 3));
    || {
        let mut total = 0;
        for name in names {
            total += match name { "pum" => 1, "val" => 2, "tem" => 3, "fan" => 4, _ => 5 };
        }
        total
    }
}

// Conversions to and from text and bytes

pub fn format_integer(size: int) -> fn() -> int {
    let numbers = create_numbers(size);
    || numbers.fold(0, |total, number| total + f"level={number} mV".len())
}

pub fn format_hex(size: int) -> fn() -> int {
    let numbers = create_numbers(size);
    || numbers.fold(0, |total, number| total + f"{number:08x}"[7])
}

pub fn format_float(size: int) -> fn() -> int {
    let levels = create_numbers(size).map(|number| number as f32 / 64.0);
    || levels.fold(0, |total, level| total + f"{level:.2}".len())
}

pub fn format_debug(size: int) -> fn() -> int {
    let numbers = create_numbers(size);
    || f"{numbers:?}".len()
}

pub fn parse_integer(size: int) -> fn() -> int {
    let texts = create_numbers(size).map(|number| f"{number}");
    || texts.fold(0, |total, text| total ^ text.parse::<int>().unwrap())
}

pub fn parse_float(size: int) -> fn() -> int {
    let texts = create_numbers(size).map(|number| f"{number >> 4}.{number & 7}5");
    || texts.fold(0, |total, text| total ^ text.parse::<f32>().unwrap() as int)
}

pub fn bytes_write(size: int) -> fn() -> int {
    || {
        let frame = bytes(6 * size);
        for index in 0..size {
            frame.write_u16_be(6 * index, index & 0xFFFF);
            frame.write_i32_le(6 * index + 2, -index);
        }
        frame[6 * size - 5]
    }
}

pub fn bytes_read(size: int) -> fn() -> int {
    let frame = "\x01\x02abc\x7F".repeat(size).to_bytes();
    || {
        let mut total = 0;
        for index in 0..size {
            total += frame.read_u16_be(6 * index) + (frame.read_i32_le(6 * index + 2) & 255);
        }
        total
    }
}

// Mathematics

// Counts the results above 1, which is the same in single and double precision.
fn count_above_one(size: int, compute: fn(f32) -> f32) -> fn() -> int {
    let levels = create_numbers(size).map(|number| (number & 255) as f32 / 32.0 + 0.015625);
    || levels.fold(0, |count, level| count + (compute(level) > 1.0) as int)
}

pub fn math_sqrt(size: int) -> fn() -> int {
    count_above_one(size, |level| level.sqrt())
}

pub fn math_sin_cos(size: int) -> fn() -> int {
    count_above_one(size, |level| level.sin() + level.cos())
}

pub fn math_exp_ln(size: int) -> fn() -> int {
    count_above_one(size, |level| level.ln() + (-level).exp())
}

pub fn math_powf(size: int) -> fn() -> int {
    count_above_one(size, |level| level.powf(2.2))
}

pub fn math_divide(size: int) -> fn() -> int {
    let numbers = create_numbers(size);
    || numbers.fold(0, |total, number| total ^ number / (number % 97 + 1))
}
