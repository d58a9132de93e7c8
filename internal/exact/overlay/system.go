package overlay

const (
	refuseLookup = " if err := exactLookup(&host); err != nil { return nil, err }"
	refuseQuery  = " if err := exactQuery(name); err != nil { return nil, err }"
	mapPath      = " name = exactPath(name)"
	mapBoth      = " oldname, newname = exactPath(oldname), exactPath(newname)"
)

// systemEdits let a simulated process have an operating system of its own. See exact.System.
var systemEdits = []edit{
	after("os/proc.go", "func Exit(code int) {", " exactExit(code)"),
	after("os/env.go", "func Getenv(key string) string {", " if v, ok := exactEnv(key); ok { return v }"),
	after("os/env.go", "func LookupEnv(key string) (string, bool) {", " if v, ok := exactEnv(key); ok { return v, true }"),
	after("os/sys.go", "func Hostname() (name string, err error) {", " if name, ok := exactHostname(); ok { return name, nil }"),
	after("os/file.go", "func OpenFile(name string, flag int, perm FileMode) (*File, error) {", mapPath),
	after("os/file.go", "func openDir(name string) (*File, error) {", mapPath),
	after("os/stat.go", "func Stat(name string) (FileInfo, error) {", mapPath),
	after("os/stat.go", "func Lstat(name string) (FileInfo, error) {", mapPath),
	after("os/root.go", "func OpenRoot(name string) (*Root, error) {", mapPath),
	after("os/file.go", "func Mkdir(name string, perm FileMode) error {", mapPath),
	after("os/file.go", "func Readlink(name string) (string, error) {", mapPath),
	after("os/file.go", "func Chmod(name string, mode FileMode) error {", mapPath+";"),
	after("os/file.go", "func Rename(oldpath, newpath string) error {", " oldpath, newpath = exactPath(oldpath), exactPath(newpath)"),
	after("os/path.go", "func RemoveAll(path string) error {", " path = exactPath(path)"),
	after("os/file_posix.go", "func Chown(name string, uid, gid int) error {", mapPath),
	after("os/file_posix.go", "func Lchown(name string, uid, gid int) error {", mapPath),
	after("os/file_posix.go", "func Chtimes(name string, atime time.Time, mtime time.Time) error {", mapPath),
	after("os/file_unix.go", "func Remove(name string) error {", mapPath),
	after("os/file_unix.go", "func Truncate(name string, size int64) error {", mapPath),
	after("os/file_unix.go", "func Link(oldname, newname string) error {", mapBoth),
	after("os/file_unix.go", "func Symlink(oldname, newname string) error {", mapBoth),
	after("os/file_windows.go", "func Remove(name string) error {", mapPath),
	after("os/file_windows.go", "func Truncate(name string, size int64) error {", mapPath),
	after("os/file_windows.go", "func Link(oldname, newname string) error {", mapBoth),
	after("os/file_windows.go", "func Symlink(oldname, newname string) error {", mapBoth),

	after("os/signal/signal.go", "func Notify(c chan<- os.Signal, sig ...os.Signal) {", " if s := exactRouted(); s != nil { s.Notify(c, sig); return }"),
	after("os/signal/signal.go", "func Stop(c chan<- os.Signal) {", " if s := exactRouted(); s != nil { s.StopNotify(c); return }"),
	after("os/signal/signal.go", "func cancel(sigs []os.Signal, action func(int)) {", " if exactRouted() != nil { return }"),

	after("net/dial.go", "DialContext(ctx context.Context, network, address string) (Conn, error) {", " if s := exactRouted(); s != nil { return exactDial(s, d, ctx, network, address) }"),
	after("net/dial.go", "Listen(ctx context.Context, network, address string) (Listener, error) {", " if s := exactRouted(); s != nil { return s.ListenOn(address) }"),
	after("net/lookup.go", "LookupHost(ctx context.Context, host string) (addrs []string, err error) {", refuseLookup),
	after("net/lookup.go", "lookupIPAddr(ctx context.Context, network, host string) ([]IPAddr, error) {", refuseLookup),
	after("net/lookup.go", ") LookupCNAME(ctx context.Context, host string) (string, error) {", ` if err := exactQuery(host); err != nil { return "", err }`),
	after("net/lookup.go", ") LookupSRV(ctx context.Context, service, proto, name string) (string, []*SRV, error) {", ` if err := exactQuery(name); err != nil { return "", nil, err }`),
	after("net/lookup.go", ") LookupMX(ctx context.Context, name string) ([]*MX, error) {", refuseQuery),
	after("net/lookup.go", ") LookupNS(ctx context.Context, name string) ([]*NS, error) {", refuseQuery),
	after("net/lookup.go", ") LookupTXT(ctx context.Context, name string) ([]string, error) {", refuseQuery),
	after("net/lookup.go", "func LookupTXT(name string) ([]string, error) {", refuseQuery),
	after("net/lookup.go", ") LookupAddr(ctx context.Context, addr string) ([]string, error) {", " if err := exactQuery(addr); err != nil { return nil, err }"),

	after("os/exec/lookpath.go", "func LookPath(file string) (string, error) {", " if exactRouted() != nil { return file, nil }"),
	after("os/exec/exec.go", "type Cmd struct {", " exactState *os.ProcessState"),
	before("os/exec/exec.go", "childFiles := make([]*os.File, 0,", "if started = exactStart(c); started { return nil }; "),
	swap("os/exec/exec.go", "state, err := c.Process.Wait()", "c.Process.Wait()", "exactWait(c)"),
}
