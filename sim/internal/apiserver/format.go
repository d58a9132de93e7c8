package apiserver

import (
	"cmp"
	"mime"
	"net/http"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

var mediaTypes = []string{runtime.ContentTypeJSON, runtime.ContentTypeYAML, runtime.ContentTypeProtobuf}

// The kinds that a client may ask for in place of the object's own.
const (
	asTable        = "Table"
	asMetadata     = "PartialObjectMetadata"
	asMetadataList = "PartialObjectMetadataList"
)

// format is how a reply is written.
type format struct {
	media string
	// as is empty, or a kind of meta.k8s.io in the version asVersion.
	as, asVersion string
	// include says how much of the object each row of a table has.
	include metav1.IncludeObjectPolicy
	// noHeaders leaves a table's columns out, as all but a watch's first event do.
	noHeaders bool
}

func (f format) protobuf() bool { return f.media == runtime.ContentTypeProtobuf }

func (f format) metaType(kind string) metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: metav1.GroupName + "/" + f.asVersion, Kind: kind}
}

var plainJSON = format{media: runtime.ContentTypeJSON}

// negotiate picks the best format that the client accepts. form may be nil. On
// failure the format is still one to send the error in.
func (r *Request) negotiate(form *resource) (format, error) {
	custom := form != nil && form.custom != nil
	switch r.accept {
	case "", runtime.ContentTypeJSON, runtime.ContentTypeJSON + ", */*":
		return plainJSON, nil
	case runtime.ContentTypeProtobuf + ", */*", runtime.ContentTypeProtobuf + "," + runtime.ContentTypeJSON:
		if custom {
			return plainJSON, nil
		}
		return format{media: runtime.ContentTypeProtobuf}, nil
	}
	fallback := plainJSON
	for _, f := range acceptedFormats(r.accept) {
		if f.protobuf() && (f.as == asTable || custom && f.as == "") {
			fallback.media = f.media
			continue
		}
		if f.as == asTable {
			f.include = metav1.IncludeObjectPolicy(r.query.Get("includeObject"))
		}
		return f, nil
	}
	offered := strings.Join(mediaTypes, ", ")
	if custom {
		return fallback, notAcceptable("only the following media types are accepted: " + offered)
	}
	if r.Verb == "list" || r.Verb == "watch" {
		offered += ", " + runtime.ContentTypeJSON + ";stream=watch, " + runtime.ContentTypeProtobuf + ";stream=watch"
	}
	return fallback, routerFailure(http.StatusNotAcceptable, metav1.StatusReasonNotAcceptable, "\n\nAvailable representations: "+offered)
}

func notAcceptable(message string) error {
	return failure(http.StatusNotAcceptable, metav1.StatusReasonNotAcceptable, message)
}

// acceptedFormats returns the known formats of an Accept header, best first.
func acceptedFormats(accept string) []format {
	var formats []format
	weights := map[format]float64{}
	for clause := range strings.SplitSeq(accept, ",") {
		media, params, err := mime.ParseMediaType(clause)
		f := format{media: media, as: params["as"], asVersion: params["v"]}
		wildcard := media == "*/*" || media == "application/*"
		if wildcard {
			f.media = runtime.ContentTypeJSON
		}
		known := f.as == "" || params["g"] == metav1.GroupName && (f.asVersion == "v1" || f.asVersion == "v1beta1") &&
			(f.as == asTable || f.as == asMetadata || f.as == asMetadataList)
		if err != nil || !known || !slices.Contains(mediaTypes, f.media) {
			continue
		}
		weight, err := strconv.ParseFloat(params["q"], 64)
		if err != nil {
			weight = 1
		}
		if wildcard {
			weight -= 0.0001 // below the smallest step of q
		}
		formats, weights[f] = append(formats, f), max(weights[f], weight)
	}
	slices.SortStableFunc(formats, func(a, b format) int { return cmp.Compare(weights[b], weights[a]) })
	return formats
}
