// Each body has one bug, on the line that it notes, and the error must name it.
#include "../support/target.hpp"

namespace {

using Block = ThreadBlock<64>;
using Row = SharedTile<float, 2, 64>;
using View = MatrixView<float>;

int noted_line = 0;
int other_line = 0;
#define BUG(statement) (noted_line = __LINE__, statement)
#define OTHER(statement) (other_line = __LINE__, statement)

std::string place(int line) { return detail::join(__FILE__, ":", line); }

/// The message has `who`, `what` and the bug's line.
template <auto Body>
std::string check_bug(const char* who, const char* what) {
    HostMatrix<float> whole(4, 72);
    noted_line = 0;
    std::string message = "no error";
    try {
        emulate<Body>(2, whole.block(1, 4, 2, 64));
    } catch (const Error& error) {
        message = error.what();
    }
    INFO(message);
    for (const std::string& part : {std::string(who), std::string(what), place(noted_line)})
        CHECK(message.find(part) != std::string::npos);
    return message;
}

template <auto Body>
void check_pair(const char* who, const char* what) {
    const std::string message = check_bug<Body>(who, what);
    CHECK(message.find(place(other_line)) != std::string::npos);
}

// These stay inside the memory that was allocated, so no sanitizer would see them.
void past_a_view(Block block, View x) { BUG(store(x, 0, block.thread() + block.index(), 1)); }
void before_a_view(Block block, View x) { BUG(static_cast<void>(load(x, block.thread() == 5 ? -1 : 0, 0))); }
void vector_over_an_edge(Block /*block*/, View x) { BUG(static_cast<void>(load_vector<4>(x.block(0, 0, 2, 6), 0, 4))); }
void past_a_tile(Block block, Row& tile, View /*x*/) { BUG(store(tile, 0, block.thread() + 1, 1)); }
void misaligned(Block block, View x) { BUG(static_cast<void>(load_vector<2>(x, 0, block.thread() / 2))); }

void tile_in_registers(Block block, View x) {
    Row tile;
    BUG(block.load(tile, x, 0, 0));
}

void unwritten(Block block, Row& tile, View x) {
    if (block.thread() != 9 || block.index() == 0) store(tile, 0, block.thread(), 1);
    block.sync();
    BUG(store(x, 0, block.thread(), load(tile, 0, 63 - block.thread())));
}

void partly_unwritten(Block block, Row& tile, View x) {
    if (block.thread() != 63) store(tile, 0, block.thread(), 1);
    block.sync();
    BUG(block.store(x.block(0, 0, 1, 64), 0, 0, tile));
}

// In the emulator's order of threads, these three would get the right values.
void read_after_write(Block block, Row& tile, View x) {
    OTHER(store(tile, 0, block.thread(), 1));
    BUG(store(x, 0, block.thread(), load(tile, 0, 0)));
}

void write_after_read(Block block, Row& tile, View x) {
    block.load(tile, x, 0, 0);
    block.sync();
    OTHER(store(x, 0, block.thread(), load(tile, 0, 0)));
    if (block.thread() == 63) BUG(store(tile, 0, 0, 2));
}

void write_after_write(Block /*block*/, Row& tile, View /*x*/) { BUG(OTHER(store(tile, 1, 3, 1))); }

void only_the_warp_waits(Block block, Row& tile, View x) {
    OTHER(store(tile, 0, block.thread(), 1));
    block.sync_warp();
    BUG(store(x, 0, block.thread(), load(tile, 0, (block.thread() + 1) % 32)));
}

void divergent_barrier(Block block, View /*x*/) {
    if (block.thread() < 40) OTHER(block.sync());
    else BUG(block.sync());
}

void early_return(Block block, View /*x*/) {
    if (block.thread() < 3) return;
    BUG(block.sync());
}

void deadlock(Block block, View /*x*/) {
    if (block.thread() == 0) BUG(block.sync_warp());
    else block.sync();
}

void wrong_block(Block /*block*/, View /*x*/) { const ThreadBlock<32> other; }

void neighbouring_bytes(Block block, SharedTile<std::int8_t, 1, 64>& tile, View x) {
    tile.data()[block.thread()] = 2;  // unseen
    store(tile, 0, block.thread(), static_cast<std::int8_t>(load(tile, 0, block.thread()) - 3));
    block.sync();
    store(x, 0, block.thread(), load(tile, 0, 63 - block.thread()));  // -1 looks like unwritten memory
}

void half_a_warp(Block block, Row& tile, View x) {
    if (block.thread() >= 16) return;
    store(tile, 0, block.thread(), static_cast<float>(block.thread()));
    block.sync_warp();
    store(x, 0, block.thread(), load(tile, 0, 15 - block.thread()));
}

}  // namespace

TEST_CASE("an access out of bounds") {
    check_bug<past_a_view>("thread 63 of block 1", "out of bounds, with 4 bytes from (0, 64) of a 2 x 64 view");
    check_bug<before_a_view>("thread 5 of block 0", "from (-1, 0)");
    check_bug<vector_over_an_edge>("thread 0 of block 0", "16 bytes from (0, 4) of a 2 x 6 view");
    check_bug<past_a_tile>("thread 63 of block 0", "from (0, 64) of a 2 x 64 tile");
    check_bug<tile_in_registers>("thread 0 of block 0", "does not lie in shared memory");
}

TEST_CASE("a misaligned access") { check_bug<misaligned>("thread 2 of block 0", "misaligned access of 8 bytes"); }

TEST_CASE("a read of unwritten shared memory, which an earlier block did write") {
    check_bug<unwritten>("thread 54 of block 1", "reads byte 36 of shared memory, which nothing has written");
    check_bug<partly_unwritten>("thread 15 of block 0", "reads byte 252 of shared memory, which nothing has written");
}

TEST_CASE("a race names both sides") {
    check_pair<read_after_write>("thread 1 of block 0",
                                 "reads byte 0 of shared memory with no barrier after its write by thread 0");
    check_pair<write_after_read>("thread 63 of block 0",
                                 "writes byte 0 of shared memory with no barrier after its read");
    check_pair<write_after_write>("thread 1 of block 0",
                                  "writes byte 268 of shared memory with no barrier after its write");
    check_pair<only_the_warp_waits>("thread 32 of block 0", "with no barrier after its write by thread 1");
}

TEST_CASE("a divergent barrier or a deadlock") {
    check_pair<divergent_barrier>("thread 40 of block 0", "diverges");
    check_bug<early_return>("thread 3 of block 0", "waits for ever, while others have ended");
    check_bug<deadlock>("thread 0 of block 0", "waits for ever");
}

TEST_CASE("a ThreadBlock of the wrong size") {
    HostMatrix<float> x(1, 64);
    CHECK_THROWS_WITH_AS(emulate<wrong_block>(1, x), doctest::Contains("ThreadBlock<32> was made in a block of 64"),
                         Error);
}

TEST_CASE("bytes of one word do not race, and what was written is never taken for unwritten") {
    HostMatrix<float> x(1, 64);
    emulate<neighbouring_bytes>(2, x);
    CHECK(all_equal(x, -1));
}

TEST_CASE("a warp does not wait for lanes that have ended") {
    HostMatrix<float> x(1, 16);
    emulate<half_a_warp>(2, x);
    CHECK(count_wrong(x, [](Index, Index j) { return 15 - j; }) == 0);
}
