// An assembler and a stack machine, which runs a program that sums the gcd of 1..=n with 360360.
enum Instruction {
    Push(int),
    Load(int),
    Store(int),
    Add,
    Remainder,
    Less,
    Jump(int),
    JumpIfZero(int),
    Call(int),
    Return,
    Halt,
}

const PROGRAM = "
        push 0
        store 1     ; the index
    next:
        load 1
        load 0
        less
        jz done
        load 1
        push 1
        add
        store 1
        load 1
        push 360360
        call gcd
        load 2
        add
        store 2     ; the sum
        jump next
    done:
        load 2
        halt
    gcd:
        store 4
        store 3
    reduce:
        load 4
        jz found
        load 3
        load 4
        rem
        load 4
        store 3
        store 4
        jump reduce
    found:
        load 3
        ret
";

fn assemble(source: str) -> Result<[Instruction], str> {
    let labels: {str: int} = {};
    let statements: [[str]] = [];
    for line in source.lines() {
        let words = line.split(';')[0].split_whitespace();
        let Some(first) = words.first() else { continue };
        match first.strip_suffix(":") {
            Some(label) => labels[label] = statements.len(),
            None => statements.push(words),
        }
    }
    let find_label = |label: str| labels.get(label).ok_or(f"unknown label {label}");
    let code: [Instruction] = [];
    for words in statements {
        code.push(match (words[0], words.get(1)) {
            ("push", Some(value)) => Instruction::Push(value.parse::<int>()?),
            ("load", Some(slot)) => Instruction::Load(slot.parse::<int>()?),
            ("store", Some(slot)) => Instruction::Store(slot.parse::<int>()?),
            ("jump", Some(label)) => Instruction::Jump(find_label(label)?),
            ("jz", Some(label)) => Instruction::JumpIfZero(find_label(label)?),
            ("call", Some(label)) => Instruction::Call(find_label(label)?),
            ("add", None) => Instruction::Add,
            ("rem", None) => Instruction::Remainder,
            ("less", None) => Instruction::Less,
            ("ret", None) => Instruction::Return,
            ("halt", None) => Instruction::Halt,
            (mnemonic, _) => return Err(f"invalid instruction {mnemonic}"),
        });
    }
    Ok(code)
}

// Returns the top of the stack and the number of steps.
fn execute(code: [Instruction], memory: [int]) -> (int, int) {
    let stack: [int] = [];
    let return_addresses: [int] = [];
    let (mut address, mut step_count) = (0, 0);
    loop {
        let instruction = code[address];
        address += 1;
        step_count += 1;
        match instruction {
            Instruction::Push(value) => stack.push(value),
            Instruction::Load(slot) => stack.push(memory[slot]),
            Instruction::Store(slot) => memory[slot] = stack.pop(),
            Instruction::Add => stack.push(stack.pop() + stack.pop()),
            Instruction::Remainder => {
                let divisor = stack.pop();
                stack.push(stack.pop() % divisor);
            }
            Instruction::Less => stack.push((stack.pop() > stack.pop()) as int),
            Instruction::Jump(target) => address = target,
            Instruction::JumpIfZero(target) => if stack.pop() == 0 { address = target; },
            Instruction::Call(target) => {
                return_addresses.push(address);
                address = target;
            }
            Instruction::Return => address = return_addresses.pop(),
            Instruction::Halt => return (stack.pop(), step_count),
        }
    }
}

let code = assemble(PROGRAM).unwrap();
let (sum, step_count) = execute(code, [args()[0].parse_int(), 0, 0, 0, 0]);
print(f"{code.len()} instructions, {step_count} steps, sum {sum}");
if let Err(message) = assemble("jump nowhere") { print(message); }
