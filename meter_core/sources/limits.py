"""Input past these is refused. Each is far above what real logs hold."""

MIB = 1 << 20

LINE_BYTES = 256 * MIB
FRAME_BYTES = 2048 * MIB  # What one zstd frame may decompress to.
FRAME_MEMORY = 16 * MIB  # A larger frame is checked first and then streamed, instead of being held.
ZIP_MEMBER_BYTES = 2048 * MIB
PROBLEMS = 100_000  # Reading stops after this many damaged records.
PROBLEMS_KEPT = 1_000  # Further ones are only counted.
