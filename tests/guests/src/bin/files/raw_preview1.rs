//! The calls of WASI preview 1 that `std` does not show as they are.

use wasip1::{ERRNO_ROFS, FSTFLAGS_MTIM_NOW, Fd, Filestat, RIGHTS_FD_READ};

const ROOT: Fd = 3;

pub(crate) fn stat(path: &str, follow: bool) -> String {
    // SAFETY: the root stays open.
    match unsafe { wasip1::path_filestat_get(ROOT, follow.into(), path) } {
        Ok(Filestat { dev, ino, filetype, nlink, size, atim, mtim, ctim }) => {
            format!("{:?}, link-count: {nlink}", (dev, ino, filetype.name(), size, atim, mtim, ctim))
        }
        Err(errno) => format!("Err({})", errno.name()),
    }
}

/// The writes that `std` does not reach, by path and on a file that is open for reading.
pub(crate) fn writes(path: &str) -> [&'static str; 7] {
    let bytes = [wasip1::Ciovec { buf: b"x".as_ptr(), buf_len: 1 }];
    // SAFETY: both descriptors are open while they are used, and `bytes` points at a static byte.
    let attempts = unsafe {
        let file = wasip1::path_open(ROOT, 0, "plain.txt", 0, RIGHTS_FD_READ, 0, 0).unwrap();
        [
            wasip1::path_symlink("plain.txt", ROOT, path),
            wasip1::path_filestat_set_times(ROOT, 0, path, 0, 0, FSTFLAGS_MTIM_NOW),
            wasip1::fd_filestat_set_times(file, 0, 0, FSTFLAGS_MTIM_NOW),
            wasip1::fd_filestat_set_size(file, 0),
            wasip1::fd_allocate(file, 0, 1),
            wasip1::fd_write(file, &bytes).map(drop),
            wasip1::fd_pwrite(file, &bytes, 0).map(drop),
        ]
    };
    attempts.map(|done| {
        done.err().map_or("ok", |errno| if errno == ERRNO_ROFS { "read-only" } else { errno.name() })
    })
}
