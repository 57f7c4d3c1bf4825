//! Keeping two imports from writing one task at once.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use same_file::Handle;

/// A locked file beside a task. The system unlocks it if its process dies.
pub struct ImportLock {
    path: PathBuf,
    _file: Handle,
}

impl ImportLock {
    /// The lock for a task's `.b` file, unless another import has it.
    pub fn take(bias: &Path) -> io::Result<ImportLock> {
        let name = bias.file_name().unwrap_or_default().to_string_lossy();
        let path = bias.with_file_name(format!(".{name}.lock"));
        let file = File::options().create(true).truncate(false).write(true).open(&path)?;
        // A file system that has no locks can still hold a task.
        let is_held = matches!(file.try_lock(), Err(TryLockError::WouldBlock));
        let file = Handle::from_file(file)?;
        // The last holder may have removed the file since it was opened.
        if is_held || Handle::from_path(&path).ok().as_ref() != Some(&file) {
            return Err(io::Error::other("another import is writing this task"));
        }
        Ok(ImportLock { path, _file: file })
    }
}

impl Drop for ImportLock {
    fn drop(&mut self) {
        _ = fs::remove_file(&self.path);
    }
}
