//! The seccomp program: which system calls go to the supervisor, and which are refused outright.

use std::mem::offset_of;

use libc::{BPF_ABS, BPF_JEQ, BPF_JGT, BPF_JMP, BPF_JSET, BPF_LD, BPF_RET, BPF_W, c_long, seccomp_data, sock_filter};

use super::calls::{self, Arg, When};
use super::seal;

/// The calls of the x32 interface come after it.
const LAST_NATIVE_CALL: u32 = 0x3FFF_FFFF;

/// `architecture` is the kernel's `AUDIT_ARCH_*` for this program. Calls of any other, such as 32-bit ones, fail.
pub(super) fn program(architecture: u32, is_sealed: bool) -> Vec<sock_filter> {
    let unknown = give(fail(libc::ENOSYS));
    let last_call = if is_sealed { seal::LAST_KNOWN_CALL as u32 } else { LAST_NATIVE_CALL };
    let mut program = vec![load(offset_of!(seccomp_data, arch)), jump(BPF_JEQ, architecture, 1, 0), unknown];
    program.extend([load_number(), jump(BPF_JGT, last_call, 0, 1), unknown]);
    // Work queued on a ring would pass unseen. Runtimes fall back to ordinary calls.
    program.extend(rule(libc::SYS_io_uring_setup, When::Always, fail(libc::ENOSYS)));
    if is_sealed {
        program.extend(seal::REFUSED.iter().flat_map(|&(number, when, errno)| rule(number, when, fail(errno))));
    }
    let asked =
        calls::watched(is_sealed).flat_map(|(number, when, _)| rule(number, when, libc::SECCOMP_RET_USER_NOTIF));
    program.extend(asked);
    program.push(give(libc::SECCOMP_RET_ALLOW));
    program
}

/// Expects the call's number in the accumulator, and leaves it there for the next rule.
fn rule(number: c_long, when: When, action: u32) -> Vec<sock_filter> {
    let tested = |index: Arg, tests: Vec<sock_filter>| {
        [vec![load(lower_half(index))], tests, vec![give(action), load_number()]].concat()
    };
    let body = match when {
        When::Always => vec![give(action)],
        When::AnyBit(index, bits) => tested(index, vec![jump(BPF_JSET, bits, 0, 1)]),
        When::NoBit(index, bits) => tested(index, vec![jump(BPF_JSET, bits, 1, 0)]),
        When::OneOf(index, values) => {
            let later = (0..values.len() as u8).rev();
            let test = |(value, later): (&u32, u8)| jump(BPF_JEQ, *value, later, u8::from(later == 0));
            tested(index, values.iter().zip(later).map(test).collect())
        }
    };
    [vec![jump(BPF_JEQ, number as u32, 0, body.len() as u8)], body].concat()
}

fn fail(errno: i32) -> u32 {
    libc::SECCOMP_RET_ERRNO | errno as u32
}

fn lower_half(index: Arg) -> usize {
    offset_of!(seccomp_data, args) + index * size_of::<u64>()
}

fn load_number() -> sock_filter {
    load(offset_of!(seccomp_data, nr))
}

fn load(offset: usize) -> sock_filter {
    sock_filter { code: (BPF_LD | BPF_W | BPF_ABS) as u16, jt: 0, jf: 0, k: offset as u32 }
}

fn jump(test: u32, operand: u32, skip_if_true: u8, skip_if_false: u8) -> sock_filter {
    sock_filter { code: (BPF_JMP | test) as u16, jt: skip_if_true, jf: skip_if_false, k: operand }
}

fn give(action: u32) -> sock_filter {
    sock_filter { code: BPF_RET as u16, jt: 0, jf: 0, k: action }
}
