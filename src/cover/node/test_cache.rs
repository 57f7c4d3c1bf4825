//! The outcomes of one test on the inputs that it has lately met.
//!
//! A column mostly holds a few values many times, and finding one here is far cheaper than a call.

const BITS: u32 = 10;

#[derive(Clone, Copy, Default)]
struct CachedTest {
    inputs: [u64; 2],
    /// The test that it belongs to.
    test: u32,
    holds: bool,
}

/// A direct-mapped cache.
#[derive(Default)]
pub struct TestCache {
    entries: Vec<CachedTest>,
    test: u32,
}

impl TestCache {
    /// Forgets everything, for another test.
    pub fn begin(&mut self) {
        if self.entries.is_empty() || self.test == u32::MAX {
            *self = TestCache { entries: vec![CachedTest::default(); 1 << BITS], test: 0 };
        }
        self.test += 1;
    }

    /// Whether the test holds of some inputs, which `call` finds out if need be.
    #[inline]
    pub fn holds<E>(
        &mut self,
        inputs: [u64; 2],
        call: impl FnOnce() -> Result<bool, E>,
    ) -> Result<bool, E> {
        // Fibonacci hashing.
        let hash = (inputs[0] ^ inputs[1].rotate_left(20)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let entry = &mut self.entries[(hash >> (u64::BITS - BITS)) as usize];
        if entry.test != self.test || entry.inputs != inputs {
            *entry = CachedTest { inputs, test: self.test, holds: call()? };
        }
        Ok(entry.holds)
    }
}
