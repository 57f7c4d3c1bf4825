//! The `hornbeam` command.

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() {
    hornbeam::command_line(std::env::args_os().collect())
}
