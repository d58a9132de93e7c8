package apiserver

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metascheme "k8s.io/apimachinery/pkg/apis/meta/internalversion/scheme"
	listvalidation "k8s.io/apimachinery/pkg/apis/meta/internalversion/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

func (x *exchange) get() (*Response, error) {
	revision, err := x.readRevision(x.query.Get("resourceVersion"))
	if err != nil {
		return nil, err
	}
	found := x.server.store.ListAt(x.res.ref(x.Namespace, x.Name), revision)
	if len(found) == 0 {
		return nil, apierrors.NewNotFound(x.res.groupResource(), x.Name)
	}
	if x.Subresource == "scale" {
		if err := x.res.checkScalable(found[0].Object); err != nil {
			return nil, err
		}
	}
	return x.show(http.StatusOK, found[0], true)
}

func parseRevision(text string) (int64, error) {
	if text == "" {
		return 0, nil
	}
	revision, err := strconv.ParseUint(text, 10, 63)
	if err != nil {
		return 0, field.Invalid(field.NewPath("resourceVersion"), text, err.Error())
	}
	return int64(revision), nil
}

// readRevision picks the revision for a read that is to be no older than asked.
func (x *exchange) readRevision(asked string) (int64, error) {
	current := x.server.Revision()
	least, err := parseRevision(asked)
	switch {
	case err != nil:
		return 0, badRequest("invalid resource version: %v", err)
	case least > current:
		tooLarge := apierrors.NewTimeoutError(fmt.Sprintf("Too large resource version: %d, current: %d", least, current), 1)
		tooLarge.ErrStatus.Details.Causes = []metav1.StatusCause{{Type: metav1.CauseTypeResourceVersionTooLarge, Message: "Too large resource version"}}
		return 0, tooLarge
	case asked == "0" && x.AsOf > 0:
		return min(max(x.AsOf, x.server.store.Compacted()), current), nil
	}
	return current, nil
}

// listOptions reads the query of a list, a watch or a deletecollection.
func (x *exchange) listOptions() (*internalversion.ListOptions, *selector, error) {
	options := &internalversion.ListOptions{}
	if err := metascheme.ParameterCodec.DecodeParameters(x.query, metav1.SchemeGroupVersion, options); err != nil {
		return nil, nil, apierrors.NewBadRequest(err.Error())
	}
	options.Watch = x.Verb == "watch"
	internalversion.SetListOptionsDefaults(options, true)
	if err := invalidOptions("ListOptions", listvalidation.ValidateListOptions(options, true)); err != nil {
		return nil, nil, err
	}
	if x.pathName != "" {
		options.FieldSelector = fields.OneTermEqualSelector("metadata.name", x.pathName)
	}
	selected, err := newSelector(x.res, x.Namespace, options.LabelSelector, options.FieldSelector)
	return options, selected, err
}

func (x *exchange) listOrWatch() (*Response, error) {
	options, selected, err := x.listOptions()
	if err != nil {
		return nil, err
	}
	if options.Watch {
		return x.watch(options, selected)
	}
	from, err := x.listStart(options)
	if err != nil {
		return nil, err
	}
	limit := options.Limit
	if options.ResourceVersion == "0" && options.Continue == "" {
		limit = 0 // the watch cache answers, and does not page
	}
	entries, meta := page(x.server.store.ListAt(selected.scope, from.Revision), selected, from, limit)
	response, err := x.showList(entries, meta)
	if err == nil {
		response.Revision = from.Revision
	}
	return response, err
}

// position is a place in a snapshot. Encoded, it is a continue token.
type position struct {
	Version string `json:"v"`
	// Revision is -1 for whichever is the latest.
	Revision int64  `json:"rv"`
	Start    string `json:"start"`
}

func (p position) token() string {
	p.Version = "meta.k8s.io/v1"
	data, _ := json.Marshal(p) // plain data
	return base64.RawURLEncoding.EncodeToString(data)
}

func (x *exchange) listStart(options *internalversion.ListOptions) (position, error) {
	if options.Continue != "" {
		if options.ResourceVersion != "" && options.ResourceVersion != "0" {
			return position{}, badRequest("specifying resource version is not allowed when using continue")
		}
		return x.resume(options.Continue)
	}
	revision, err := x.readRevision(options.ResourceVersion)
	asked, _ := parseRevision(options.ResourceVersion) // readRevision has the same error
	exact := options.ResourceVersionMatch == metav1.ResourceVersionMatchExact || options.ResourceVersionMatch == "" && options.Limit > 0 && asked > 0
	if err != nil || !exact {
		return position{Revision: revision}, err
	}
	if asked < x.server.store.Compacted() {
		return position{}, apierrors.NewResourceExpired("The resourceVersion for the provided list is too old.")
	}
	return position{Revision: asked}, nil
}

func (x *exchange) resume(token string) (position, error) {
	var from position
	data, err := base64.RawURLEncoding.DecodeString(token)
	if err == nil {
		err = json.Unmarshal(data, &from)
	}
	if err == nil && (from.Revision == 0 || from.Start == "" || from.Revision > x.server.Revision()) {
		err = errors.New("incorrect encoded start resourceVersion (version meta.k8s.io/v1)")
	}
	switch {
	case err != nil:
		return from, badRequest("invalid continue token: continue key is not valid: %v", err)
	case from.Revision < 0:
		from.Revision = x.server.Revision()
	case from.Revision < x.server.store.Compacted():
		expired := apierrors.NewResourceExpired("The provided continue parameter is too old to display a consistent list result. " +
			"You can start a new list without the continue parameter, or use the continue token in this response to retrieve the remainder of the results. " +
			"Continuing with the provided token results in an inconsistent list - objects that were created, modified, or deleted " +
			"between the time the first chunk was returned and now may show up in the list.")
		expired.ErrStatus.Continue = position{Revision: -1, Start: from.Start}.token()
		return from, expired
	}
	return from, nil
}

// page cuts one page out of a snapshot, whose slice it reuses.
func page(snapshot []*entry, selected *selector, from position, limit int64) ([]*entry, metav1.ListMeta) {
	meta := metav1.ListMeta{ResourceVersion: formatRevision(from.Revision)}
	snapshot = slices.DeleteFunc(snapshot, func(e *entry) bool { return e.Key() < from.Start })
	entries := snapshot[:0]
	for i, e := range snapshot {
		if limit > 0 && int64(len(entries)) == limit {
			meta.Continue = position{Revision: from.Revision, Start: entries[limit-1].Key() + "\x00"}.token()
			if selected.everything() {
				meta.RemainingItemCount = new(int64(len(snapshot) - i))
			}
			break
		}
		if selected.matches(e) {
			entries = append(entries, e)
		}
	}
	return entries, meta
}
