package ambient

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

const maxValueBytes = 2000

// Line is one log line.
type Line struct {
	// Fatal is an error after which klog exits.
	Error, Fatal bool
	Message      string
	Fields       map[string]string
}

// Logger returns a logger that writes level 0 and errors to a tenant or, if that
// is nil, to the tenant of whichever goroutine logs.
func Logger(tenant Tenant) logr.Logger { return logr.New(&sink{tenant: tenant}) }

// routeLogs is for good: controller-runtime takes a logger only once.
var routeLogs = sync.OnceFunc(func() { log.SetLogger(Logger(nil)) })

// RouteKlog sends klog's lines to the tenants. It is for good, and changes nothing that
// is already so, as leaked goroutines may be using klog.
func RouteKlog() {
	if _, routed := klog.Background().GetSink().(*sink); !routed {
		klog.SetLoggerWithOptions(Logger(nil), klog.ContextualLogger(true), klog.WriteKlogBuffer(writeKlog))
	}
}

func logUnhandled(_ context.Context, err error, message string, keysAndValues ...any) {
	Logger(nil).Error(err, message, keysAndValues...)
}

type sink struct {
	tenant Tenant
	name   string
	values []any
}

func (s *sink) Init(logr.RuntimeInfo)  {}
func (s *sink) Enabled(level int) bool { return level == 0 }

func (s *sink) WithName(name string) logr.LogSink {
	return &sink{s.tenant, strings.TrimPrefix(s.name+"/"+name, "/"), s.values}
}

func (s *sink) WithValues(keysAndValues ...any) logr.LogSink {
	return &sink{s.tenant, s.name, slices.Concat(s.values, keysAndValues)}
}

func (s *sink) Info(_ int, message string, keysAndValues ...any) {
	s.write(false, message, keysAndValues)
}

func (s *sink) Error(err error, message string, keysAndValues ...any) {
	if err != nil {
		message += ": " + format(err)
	}
	s.write(true, message, keysAndValues)
}

func (s *sink) write(isError bool, message string, keysAndValues []any) {
	tenant := s.tenant
	if tenant == nil {
		if tenant = Current(); tenant == nil {
			return
		}
	}
	fields := make(map[string]string, (len(s.values)+len(keysAndValues))/2+1)
	if s.name != "" {
		fields["logger"] = s.name
	}
	for _, pairs := range [][]any{s.values, keysAndValues} {
		for i := 0; i+1 < len(pairs); i += 2 {
			fields[format(pairs[i])] = withoutHome(format(pairs[i+1]))
		}
	}
	tenant.Log(Line{Error: isError, Message: tidy(message), Fields: fields})
}

// format prefers JSON to %v, which would print addresses and so change the digest.
func format(value any) string {
	var text string
	switch v := value.(type) {
	case string:
		text = v
	case error, fmt.Stringer:
		text = fmt.Sprint(v) // survives a nil receiver
	default:
		encoded, err := json.Marshal(v)
		if err != nil {
			return fmt.Sprintf("(%T)", v)
		}
		text = strings.Trim(string(encoded), `"`)
	}
	if len(text) > maxValueBytes {
		return strings.ToValidUTF8(text[:maxValueBytes], "") + "..."
	}
	return text
}
