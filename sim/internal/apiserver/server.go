package apiserver

import (
	"errors"
	"strconv"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/squall/squall/sim/internal/apiserver/crd"
	"github.com/squall/squall/sim/internal/seeded"
	"github.com/squall/squall/sim/internal/store"
	"github.com/squall/squall/sim/trace"
)

// Actor is the name under which the server records writes of its own.
const Actor = "apiserver"

// historyWindow is the least number of changes that a watch can catch up on.
const historyWindow = 4096

// ErrNoHandler is what [Options.CallWebhook] returns for a webhook that it lacks.
var ErrNoHandler = errors.New("no handler is registered for the webhook")

// CRD is a compiled CustomResourceDefinition. Servers may share one.
type CRD = crd.Definition

// LoadCRD validates a CustomResourceDefinition written as JSON. The same content
// is compiled once per process.
func LoadCRD(jsonDoc []byte) (*CRD, error) { return crd.Load(jsonDoc) }

// Options configure a [Server]. Now is required.
type Options struct {
	Now func() time.Time
	// Seed decides UIDs, generated names and watch timeouts.
	Seed uint64
	// CRDs are installed at the start. The last of a name wins.
	CRDs []*CRD
	// EagerManagedFields keeps managedFields on every object, as the real server
	// does. Otherwise they appear with an object's first server-side apply.
	EagerManagedFields bool
	// ServiceAccounts turns on the admission plugin that gives pods an account and its token.
	ServiceAccounts bool
	// OnWrite is called after every commit, those of New included. It must not write.
	OnWrite func(actor string, change *trace.Change)
	// OnUnmodelled names a feature that a request needed and the server lacks.
	OnUnmodelled func(feature string)
	// OnNote remarks on a kind that is stored but that nothing acts on.
	OnNote func(text string)
	// CanExec reports whether commands in a container can be answered. ReadLog returns a
	// container's log, if that is known. Either may be nil.
	CanExec func(*corev1.Container) bool
	ReadLog func(*corev1.Pod, *corev1.Container, corev1.PodLogOptions) (string, bool)
	// MutatePod, if set, may change a new pod ahead of its admission.
	MutatePod func(namespace string, pod *corev1.Pod)
	// CallWebhook posts an AdmissionReview or ConversionReview and returns the
	// answer. name is the webhook's or, for a conversion, the CRD's. Other requests
	// may be served before it returns.
	CallWebhook func(name, path string, review []byte) ([]byte, error)
}

// Server is one cluster's API server.
type Server struct {
	options     Options
	random      *seeded.Streams
	store       *store.Store[annex]
	definitions map[string]*CRD
	catalog     *catalog
	// published is catalog, for other goroutines.
	published atomic.Pointer[catalog]
	watches   map[schema.GroupResource][]*Watch
	noted     map[*resource]bool
}

type (
	entry  = store.Entry[annex]
	change = store.Change[annex]
)

// annex is what the server keeps beside one state of an object.
type annex struct {
	form      *resource // the version that the object is written in
	labels    labels.Set
	edits     *edit // the writes that managedFields do not show yet
	encodings []encoding
}

// New returns a server that holds the usual namespaces and the given CRDs.
func New(options Options) *Server {
	s := &Server{
		options:     options,
		random:      seeded.New(options.Seed),
		store:       store.New[annex](historyWindow),
		definitions: map[string]*CRD{},
		watches:     map[schema.GroupResource][]*Watch{},
		noted:       map[*resource]bool{},
	}
	for _, definition := range options.CRDs {
		s.definitions[definition.Name()] = definition
	}
	s.updateCatalog()
	s.createSystemNamespaces()
	for _, definition := range options.CRDs {
		if s.definitions[definition.Name()] == definition && s.store.Get(definitionRef(definition.Name())) == nil {
			s.install(definition)
		}
	}
	return s
}

// Revision is the resourceVersion of the last commit.
func (s *Server) Revision() int64 { return s.store.Revision() }

// AdvanceRevision moves the counter with no object, as unrelated traffic would.
func (s *Server) AdvanceRevision() { s.store.Advance() }

// Compact drops the history. Open watches go on; one that starts from an older
// revision gets a 410 event, and an exact list or a continue token a 410 reply.
func (s *Server) Compact() { s.store.Compact() }

// newEntry wraps an object that is in the given form.
func newEntry(form *resource, object trace.Object) *entry {
	revision, _ := strconv.ParseInt(object.GetResourceVersion(), 10, 64) // 0 if it has none
	return &entry{
		Version: trace.Version{Ref: form.ref(object.GetNamespace(), object.GetName()), UID: object.GetUID(), Revision: revision},
		Object:  object,
		Annex:   annex{form: form, labels: object.GetLabels()},
	}
}

// put commits an object that nothing else refers to yet.
func (s *Server) put(actor string, form *resource, object trace.Object, edits *edit) *entry {
	object.SetResourceVersion(formatRevision(s.Revision() + 1))
	e := newEntry(form, object)
	e.Annex.edits = edits
	s.publish(actor, s.store.Put(e))
	return e
}

// remove commits the deletion of a live entry and returns its last state.
func (s *Server) remove(actor string, current *entry) *entry {
	last := atRevision(current, s.Revision()+1)
	s.publish(actor, s.store.Delete(last))
	return last
}

// atRevision copies an entry under another resourceVersion.
func atRevision(e *entry, revision int64) *entry {
	object := shallowCopy(e.Object)
	object.SetResourceVersion(formatRevision(revision))
	return newEntry(e.Annex.form, object)
}

func (s *Server) publish(actor string, c change) {
	if s.options.OnWrite != nil {
		written := &trace.Change{Type: c.Type, Version: c.Entry.Version, Object: c.Entry.Object}
		if c.Previous != nil {
			written.Previous = c.Previous.Object
		}
		s.options.OnWrite(actor, written)
	}
	home := c.Entry.Annex.form.home
	for _, w := range s.watches[home] {
		w.offer(c)
	}
}

// now has the precision of a timestamp that has been encoded.
func (s *Server) now() metav1.Time { return metav1.NewTime(s.options.Now().Truncate(time.Second)) }

func formatRevision(revision int64) string { return strconv.FormatInt(revision, 10) }
