package naming

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/state"
)

func TestNewObjectIsNamedAsARecordedOne(t *testing.T) {
	const cloud = "acme/cloud"
	tests := []struct {
		name, provider    string
		recorded, planned Texts
		same              bool
	}{
		{"by name", cloud, Texts{"id": "a", "name": "a", "group": "a"}, Texts{"name": "a", "group": "b"}, true},
		{"not by group", cloud, Texts{"id": "a", "name": "a", "group": "a"}, Texts{"name": "b", "group": "a"}, false},
		{"two parts", cloud, Texts{"id": "db.s", "db": "db", "name": "s"}, Texts{"db": "db", "name": "s"}, true},
		{"one part differs", cloud, Texts{"id": "db.s", "db": "db", "name": "s"}, Texts{"db": "x", "name": "s"}, false},
		{"one part is unknown", cloud, Texts{"id": "db.s", "db": "db", "name": "s"}, Texts{"name": "s"}, false},
		{"the server drew the id", cloud, Texts{"id": "web-81", "name": "web"}, Texts{"name": "web"}, false},
		{"an imported id", cloud, Texts{"id": "i-81"}, Texts{"id": "i-81"}, true},
		{"a placeholder", cloud, Texts{"id": "none"}, Texts{"id": "none"}, false},
		{"a value is no object", "hashicorp/random", Texts{"id": "7"}, Texts{"id": "7"}, false},
	}
	for _, test := range tests {
		attributes, err := json.Marshal(test.recorded)
		if err != nil {
			t.Fatal(err)
		}
		record := &state.Record{
			Mode: report.Managed, Type: "thing", Provider: test.provider, Object: &state.Object{Attributes: attributes},
			AttributeHashes: map[string]string{"name": "h", "group": "h", "db": "h"},
		}
		namer := New(t.TempDir())
		held, pattern := namer.OfRecord(record)
		planned := namer.Of(test.provider, "thing", test.planned, []Pattern{pattern})
		same := slices.ContainsFunc(planned, func(n Name) bool { return slices.Contains(held, n) })
		if same != test.same {
			t.Errorf("%s: the record has %v, and the plan %v", test.name, held, planned)
		}
	}
}
