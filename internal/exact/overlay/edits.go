package overlay

import (
	"embed"
	"slices"
)

//go:embed added
var addedFS embed.FS

// addedFiles maps a new file under GOROOT/src to its text in addedFS.
var addedFiles = map[string]string{
	"runtime/squall_sched.go":           "added/runtime_sched.go.txt",
	"runtime/squall_rand.go":            "added/runtime_rand.go.txt",
	"internal/runtime/maps/squall.go":   "added/maps.go.txt",
	"sync/squall.go":                    "added/sync.go.txt",
	"crypto/internal/sysrand/squall.go": "added/sysrand.go.txt",
	"context/squall.go":                 "added/context.go.txt",
	"os/squall.go":                      "added/os.go.txt",
	"os/squall_unix.go":                 "added/os_unix.go.txt",
	"os/squall_windows.go":              "added/os_windows.go.txt",
	"os/signal/squall.go":               "added/signal.go.txt",
	"os/exec/squall.go":                 "added/exec.go.txt",
	"net/squall.go":                     "added/net.go.txt",
}

// editsFor returns the edits for a language version such as "go1.26", or nil.
func editsFor(lang string) []edit {
	var hashKeys, hashSeeds string
	switch lang {
	case "go1.26":
		hashKeys, hashSeeds = "runtime/alg.go", "hash/maphash/maphash_runtime.go"
	case "go1.27":
		hashKeys, hashSeeds = "internal/runtime/maps/runtime_alg.go", "hash/maphash/maphash.go"
	default:
		return nil
	}
	return slices.Concat(turnEdits, idleEdits, randomEdits, mapEdits, systemEdits, []edit{
		swap(hashKeys, "hashkey[i] = uintptr(bootstrapRand())", "bootstrapRand()", fixedKey),
		swap(hashKeys, "key[i] = bootstrapRand()", "bootstrapRand()", fixedKey),
		relink(hashSeeds, "exactHashSeed"),
		before("runtime/panic.go", "preprintpanics(&p)", "exactPanic(&p); "),
	})
}

const fixedKey = "(uint64(i) + 1) * 0x9e3779b97f4a7c15"

// turnEdits let the goroutines of a bubble run one at a time, in a fixed order.
var turnEdits = []edit{
	after("runtime/runtime2.go", "bubble  *synctestBubble", "; exact exactG"),
	after("runtime/synctest.go", "type synctestBubble struct {", " exact exactBubble"),
	after("runtime/synctest.go", "lockInit(&bubble.timers.mu, lockRankTimers)", "; exactEnter(bubble); defer exactLeave(bubble)"),
	after("runtime/proc.go", "func runqput(pp *p, gp *g, next bool) {", " if gp = exactAdmit(gp); gp == nil { return }"),
	before("runtime/proc.go", "if bubble != nil {\n\t\tbubble.decActive()\n\t}\n\n\tschedule()", "exactParked(bubble, gp); "),
	after("runtime/proc.go", "func goexit0(gp *g) {", " exactPass(gp.bubble, gp)"),
	after("runtime/proc.go", "func Gosched() {", " if exactGosched(sys.GetCallerPC()) { return }"),
	after("runtime/coro.go", "setGNoWB(&mp.curg, gnext)", "; exactSwitched(bubble, gnext)"),
	after("runtime/chan.go", "block bool, callerpc uintptr) bool {", " exactChanOp()"),
	after("runtime/chan.go", "block bool) (selected, received bool) {", " exactChanOp()"),
	after("runtime/select.go", "block bool) (int, bool) {", " exactChanOp()"),
	// A select arms timers in the order of this key, so it must not be an address.
	after("runtime/chan.go", "elemtype *_type", "; exactBirth uintptr"),
	after("runtime/chan.go", "c.elemtype = elem", "; c.exactBirth = exactChanBirths.Add(1)"),
	swap("runtime/select.go", "sortkey() uintptr {\n\treturn uintptr(unsafe.Pointer(c))", "uintptr(unsafe.Pointer(c))", "c.exactBirth"),
	// What a sync.Pool holds must not depend on when the collector ran.
	swap("runtime/mgc.go", "if poolcleanup != nil {", " {", " && !exactRun.open.Load() {"),
}

// idleEdits let the clock advance past waits for locks and for package-level channels.
var idleEdits = []edit{
	swap("runtime/synctest.go", idleTest+" {\n\t\t\twasRunning", idleTest, "exactIdle(bubble, gp)"),
	swap("runtime/synctest.go", idleTest+" {\n\t\t\tisRunning", idleTest, "exactIdle(bubble, gp)"),
	after("runtime/sema.go", "skipframes int, reason waitReason) {", " exactAwaitOutsiders(addr, reason)"),
	after("runtime/sema.go", "func internal_sync_nanotime() int64 {", " if gp := getg(); exactOf(gp) != nil { return gp.bubble.now }"),
	after("runtime/proc.go", "inittrace.active = false", "; exactInitDone = true"),
	after("runtime/chan.go", "elemsize uint16", "; exactFromInit bool"),
	after("runtime/chan.go", "c.dataqsiz = uint(size)", "; c.exactFromInit = !exactInitDone"),
	swap("runtime/chan.go", " {\n\t\treason = waitReasonSynctestChanSend", " {", " || exactDurable(c) {"),
	swap("runtime/chan.go", " {\n\t\treason = waitReasonSynctestChanReceive", " {", " || exactDurable(c) {"),
	swap("runtime/select.go", "else {\n\t\t\tallSynctest = false", "else", "else if !exactDurable(cas.c)"),
}

const idleTest = "gp.waitreason.isIdleInSynctest()"

// randomEdits give each goroutine of a bubble its own seeded streams.
var randomEdits = []edit{
	after("runtime/proc.go", "newg.parentGoid = callergp.goid", "; exactSpawned(newg, callergp)"),
	swap("runtime/select.go", "j := cheaprandn(", "cheaprandn", "exactTieBelow"),
	swap("runtime/time.go", "t.rand = cheaprand()", "cheaprand", "exactTie"),
	relink("math/rand/rand.go", "exactNumber"),
	relink("math/rand/v2/rand.go", "exactNumber"),
	after("crypto/internal/sysrand/rand.go", "func Read(b []byte) {", " if exactSecret(b) { return }"),
	relink("os/tempfile.go", "exactUnseeded"),
	relink("net/dnsclient.go", "exactUnseeded"),
	// Other modules reach these three by name.
	after("runtime/rand.go", "func legacy_fastrand() uint32 {", " rand := exactNumber"),
	after("runtime/rand.go", "func legacy_fastrand64() uint64 {", " rand := exactNumber"),
	swap("runtime/rand.go", "return randn(n)", "randn(n)", "uint32(exactNumber() >> 32 * uint64(n) >> 32)"),
}

// mapEdits fix the order of iteration over maps.
var mapEdits = []edit{
	// Compiled code seeds maps by calling rand, so it is rand that has to stand still.
	after("runtime/rand.go", "func rand() uint64 {", " return exactConstant }; func exactStockRand() uint64 {"),
	// NaN keys never equal each other, and would all collide.
	after("runtime/alg.go", "func f32hash(p unsafe.Pointer, h uintptr) uintptr {", " rand := exactHashSeed"),
	after("runtime/alg.go", "func f64hash(p unsafe.Pointer, h uintptr) uintptr {", " rand := exactHashSeed"),
	swap("internal/runtime/maps/table.go", "it.entryOffset = rand()", "rand()", "exactMapOrder()"),
	swap("internal/runtime/maps/table.go", "it.dirOffset = rand()", "rand()", "exactMapOrder() >> 32"),
	after("sync/once.go", "defer o.done.Store(true)", "; exactOnce(1); defer exactOnce(-1)"),
	swap("context/context.go", "children map[canceler]struct{}", "struct{}", "uint64"),
	swap("context/context.go", "make(map[canceler]struct{})", "struct{}", "uint64"),
	swap("context/context.go", "children[child] = struct{}{}", "struct{}{}", "exactBirths.Add(1)"),
	swap("context/context.go", "for child := range c.children", "child := range c.children", "_, child := range exactOldestFirst(c.children)"),
}
