package apiserver

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func (f *fixture) addConfigMaps(names ...string) {
	for _, name := range names {
		f.do(201, "POST "+configMaps, fmt.Sprintf(`{metadata: {name: %s}}`, name))
	}
}

func TestCompactionExpiresOnlyWhatIsOlder(t *testing.T) {
	f := newFixture(t)
	f.addConfigMaps("a", "b")
	old := formatRevision(f.Revision())
	token := at(f.do(200, "GET "+configMaps+"?limit=1", ""), "metadata.continue")
	open := f.watch(configMaps + "?watch=1&resourceVersion=" + old)
	f.addConfigMaps("c")
	require.Len(t, f.do(200, "GET "+configMaps+"?continue="+token, "").Object["items"], 1, "a page is part of a snapshot")
	f.Compact()
	latest := formatRevision(f.Revision())
	f.addConfigMaps("d")

	require.Equal(t, []string{"ADDED c", "ADDED d"}, f.drain(open))
	require.Equal(t, []string{"ADDED d"}, f.drain(f.watch(configMaps+"?watch=1&resourceVersion="+latest)))
	require.Equal(t, []string{"ERROR 410"}, f.drain(f.watch(configMaps+"?watch=1&resourceVersion="+old)))
	f.do(410, "GET "+configMaps+"?resourceVersionMatch=Exact&resourceVersion="+old, "")
	f.do(200, "GET "+configMaps+"?resourceVersion="+old, "")
	fresh := at(f.do(410, "GET "+configMaps+"?continue="+token, ""), "metadata.continue")
	require.Len(t, f.do(200, "GET "+configMaps+"?continue="+fresh, "").Object["items"], 3)
}

func TestStaleReplicaServesOnlyReadsThatAllowIt(t *testing.T) {
	f := newFixture(t)
	f.addConfigMaps("a")
	then := f.Revision()
	f.addConfigMaps("b")
	f.do(200, "DELETE "+configMaps+"/a", "")
	stale := func(path string) *Response {
		r := f.parse("GET "+configMaps+path, "")
		r.AsOf = then
		return f.Serve(r)
	}
	require.Equal(t, 200, stale("/a?resourceVersion=0").Code)
	require.Equal(t, 404, stale("/a").Code)
	list := stale("?resourceVersion=0")
	require.Equal(t, then, list.Revision)
	require.Equal(t, "a", list.Objects[0].Name)
	require.Equal(t, "b", stale("").Objects[0].Name)
	require.Equal(t, []string{"ADDED a", "ADDED b", "DELETED a"}, f.drain(stale("?watch=1&resourceVersion=0").Watch))
	f.Compact()
	require.Equal(t, "b", stale("?resourceVersion=0").Objects[0].Name)
}

func TestBookmarksAndEnds(t *testing.T) {
	f := newFixture(t)
	f.addConfigMaps("a")
	w := f.watch(configMaps + "?watch=1&allowWatchBookmarks=1&sendInitialEvents=true&resourceVersionMatch=NotOlderThan&timeoutSeconds=7")
	plain, ready := f.watch(configMaps+"?watch=1"), 0
	w.OnReady = func() { ready++ }
	require.Equal(t, 7*time.Second, w.Timeout)
	require.GreaterOrEqual(t, plain.Timeout, minWatchTimeout)
	w.Next()
	end, _ := w.Next()
	require.Contains(t, string(end.Data), metav1.InitialEventsAnnotationKey)

	w.Bookmark()
	require.Zero(t, w.Pending(), "the revision has not moved")
	f.AdvanceRevision()
	w.Bookmark()
	plain.Bookmark()
	require.Equal(t, []string{"BOOKMARK"}, f.drain(w))
	require.Equal(t, []string{"ADDED a"}, f.drain(plain))

	plain.Close()
	f.addConfigMaps("b")
	w.Expire()
	f.addConfigMaps("c")
	require.Equal(t, []string{"ERROR 410"}, f.drain(w))
	require.Equal(t, 3, ready)
	require.Zero(t, plain.Pending())
	require.Empty(t, f.watches[w.selector.res.home])
}

func TestWatchThatIsNotReadExpires(t *testing.T) {
	f := newFixture(t)
	w := f.watch(configMaps + "?watch=1")
	w.capacity = 2
	f.addConfigMaps("a", "b", "c")
	require.Equal(t, []string{"ERROR 410"}, f.drain(w))
}

func TestWatchersShareOneEncoding(t *testing.T) {
	f := newFixture(t)
	first, second := f.watch(configMaps+"?watch=1"), f.watch("/api/v1/configmaps?watch=1")
	f.addConfigMaps("a")
	a, _ := first.Next()
	b, _ := second.Next()
	require.Same(t, &a.Data[0], &b.Data[0])
}
