package naming

import (
	"encoding/json"
	"maps"
	"slices"
	"testing"

	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/state"
)

// recordOf makes a record in which all but the id and the ARN was configured.
func recordOf(t *testing.T, typ string, object Texts, identity string) *state.Record {
	attributes, err := json.Marshal(object)
	if err != nil {
		t.Fatal(err)
	}
	record := &state.Record{
		Mode: report.Managed, Type: typ, Provider: "hashicorp/aws", AttributeHashes: map[string]string{},
		Object: &state.Object{Attributes: attributes, Identity: json.RawMessage(identity)},
	}
	for attribute := range object {
		if attribute != "id" && attribute != "arn" {
			record.AttributeHashes[attribute] = "h"
		}
	}
	return record
}

func TestNamesakesAreToldFromOneObject(t *testing.T) {
	permission := Texts{"id": "allow", "statement_id": "allow", "function_name": "a", "source_arn": "arn:one"}
	const permissionIdentity = `{"function_name": "a", "statement_id": "allow", "region": "eu-west-1"}`
	object := Texts{"id": "k", "key": "k", "bucket": "a", "kms_key_id": "one", "arn": "arn:aws:s3:::a/k"}
	function := Texts{"id": "f", "function_name": "f", "role": "arn:one", "arn": "arn:aws:lambda:function:f"}
	target := Texts{"id": "table/t", "resource_id": "table/t", "scalable_dimension": "read"}
	attachment := Texts{"id": "r/arn:one", "role": "r", "policy_arn": "arn:one"}
	filter := Texts{"id": "errors", "name": "errors", "log_group_name": "a", "pattern": "x"}
	replication := Texts{"id": "logs", "bucket": "logs", "role": "arn:one"}
	tests := []struct {
		typ      string
		recorded Texts
		identity string
		// The other object differs from the recorded one in this attribute.
		differing string
		same      bool
	}{
		{"aws_lambda_permission", permission, "", "function_name", false},
		{"aws_lambda_permission", permission, permissionIdentity, "function_name", false},
		{"aws_lambda_permission", permission, permissionIdentity, "source_arn", true},
		{"aws_s3_object", object, "", "bucket", false},
		{"aws_s3_object", object, "", "kms_key_id", true},
		{"aws_lambda_function", function, "", "role", true},
		{"aws_appautoscaling_target", target, "", "scalable_dimension", false},
		{"aws_iam_role_policy_attachment", attachment, "", "policy_arn", false},
		{"aws_cloudwatch_log_metric_filter", filter, "", "log_group_name", false},
		{"aws_cloudwatch_log_metric_filter", filter, "", "pattern", true},
		{"aws_s3_bucket_replication_configuration", replication, "", "role", true},
	}
	for _, test := range tests {
		record := recordOf(t, test.typ, test.recorded, test.identity)
		namer := New(t.TempDir())
		held, pattern := namer.OfRecord(record)
		collides := func(other Texts) bool {
			names := namer.Of(record.Provider, test.typ, other, []Pattern{pattern})
			shared := slices.ContainsFunc(names, func(n Name) bool { return slices.Contains(held, n) })
			return shared && SameObject(record, other)
		}
		other := maps.Clone(test.recorded)
		other[test.differing] = "another"
		if got := collides(other); got != test.same {
			t.Errorf("an imported %s with another %s is the same object: %t", test.typ, test.differing, got)
		}
		delete(other, "id")
		delete(other, "arn")
		if got := collides(other); got != test.same {
			t.Errorf("a new %s with another %s is the same object: %t", test.typ, test.differing, got)
		}
	}
}

func TestSettingsAreToldFromTheirParent(t *testing.T) {
	bucket := Texts{"id": "logs", "bucket": "logs"}
	tests := []struct {
		typ     string
		object  Texts
		setting bool
	}{
		{"aws_s3_bucket", bucket, false},
		{"acme_bucket_v2", bucket, false},
		{"aws_s3_bucket_policy", bucket, true},
		{"aws_s3_bucket_versioning", bucket, true},
		{"aws_s3_bucket_object", Texts{"id": "k", "key": "k", "bucket": "logs"}, false},
		{"aws_sqs_queue_policy", Texts{"id": "http://q", "queue_url": "http://q"}, true},
		{"aws_lambda_function", Texts{"id": "f", "function_name": "f"}, false},
	}
	for _, test := range tests {
		if got := IsSetting(test.typ, test.object); got != test.setting {
			t.Errorf("%s is a setting: %t", test.typ, got)
		}
	}
}
