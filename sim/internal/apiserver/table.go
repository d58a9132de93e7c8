package apiserver

import (
	"context"
	"encoding/json"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/registry/customresource/tableconvertor"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/squall/squall/sim/trace"
)

func (s *Server) tablePayload(form *resource, f format, entries []*entry, meta metav1.ListMeta) ([]byte, error) {
	objects := make([]trace.Object, len(entries))
	for i, e := range entries {
		var err error
		if objects[i], err = s.view(e, form); err != nil {
			return nil, err
		}
	}
	tabulate := s.builtInTable
	if form.custom != nil {
		tabulate = s.customTable
	}
	table, err := tabulate(form, objects)
	if err != nil {
		return nil, err
	}
	table.TypeMeta, table.ListMeta = f.metaType(asTable), meta
	if f.noHeaders {
		table.ColumnDefinitions = nil
	}
	for i, object := range objects {
		switch f.include {
		case metav1.IncludeNone:
			object = nil
		case metav1.IncludeObject:
		case metav1.IncludeMetadata, "":
			if object, err = metadataOf(object, f); err != nil {
				return nil, err
			}
		default:
			return nil, badRequest("Unable to convert to Table as requested: includeObject: Invalid value: %q: must be 'Metadata', 'Object', 'None', or empty", f.include)
		}
		table.Rows[i].Object.Object = object
	}
	return json.Marshal(table)
}

func (s *Server) builtInTable(form *resource, objects []trace.Object) (*metav1.Table, error) {
	table := &metav1.Table{
		ColumnDefinitions: []metav1.TableColumnDefinition{{Name: "Name", Type: "string", Format: "name"}},
		Rows:              make([]metav1.TableRow, len(objects)),
	}
	for _, column := range form.Columns {
		table.ColumnDefinitions = append(table.ColumnDefinitions, metav1.TableColumnDefinition{Name: column.Name, Type: "string"})
	}
	table.ColumnDefinitions = append(table.ColumnDefinitions, metav1.TableColumnDefinition{Name: "Age", Type: "string"})
	for i, object := range objects {
		cells := []any{object.GetName()}
		for _, column := range form.Columns {
			cells = append(cells, column.Cell(object))
		}
		table.Rows[i].Cells = append(cells, s.age(object.GetCreationTimestamp()))
	}
	return table, nil
}

func (s *Server) customTable(form *resource, objects []trace.Object) (*metav1.Table, error) {
	columns := form.custom.AdditionalPrinterColumns
	if len(columns) == 0 {
		columns = []apiextensionsv1.CustomResourceColumnDefinition{{Name: "Age", Type: "date", JSONPath: ".metadata.creationTimestamp"}}
	}
	// The library would measure dates against the real clock, so it reads them as text.
	asText := make([]apiextensionsv1.CustomResourceColumnDefinition, len(columns))
	for i, column := range columns {
		if asText[i] = column; column.Type == "date" {
			asText[i].Type = "string"
		}
	}
	convertor, _ := tableconvertor.New(asText) // a bad path leaves the columns before it, as on the real server
	list := &unstructured.UnstructuredList{}
	for _, object := range objects {
		list.Items = append(list.Items, unstructured.Unstructured{Object: content(object)})
	}
	table, err := convertor.ConvertToTable(context.Background(), list, nil)
	if err != nil {
		return nil, err
	}
	for i := 1; i < len(table.ColumnDefinitions); i++ {
		if table.ColumnDefinitions[i].Type = columns[i-1].Type; columns[i-1].Type == "date" {
			s.showAges(table.Rows, i)
		}
	}
	return table, nil
}

func (s *Server) showAges(rows []metav1.TableRow, column int) {
	for _, row := range rows {
		if text, ok := row.Cells[column].(string); ok {
			var at metav1.Time
			if row.Cells[column] = "<invalid>"; at.UnmarshalQueryParameter(text) == nil {
				row.Cells[column] = s.age(at)
			}
		}
	}
}

func (s *Server) age(since metav1.Time) string {
	if since.IsZero() {
		return "<unknown>"
	}
	return duration.HumanDuration(s.options.Now().Sub(since.Time))
}
