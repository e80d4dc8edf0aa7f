package engine_test

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"strings"

	"github.com/plangate/plangate/engine"
)

// These are steps of TestDriftOnAWS, whose provider they share.

func (a *account) rewriteArchive() {
	const source = `
zip: $archive.#Data.archive_file & {
	type: "zip", output_path: "code.zip", source_content: %q, source_content_filename: "main.py"
}
function: $aws.#Resource.aws_lambda_function & {
	function_name:    "worker"
	"role":           role.arn
	runtime:          "python3.12"
	handler:          "main.handle"
	filename:         zip.output_path
	source_code_hash: zip.output_base64sha256
}`
	declare := func(code string) { a.write("function.cue", fmt.Sprintf(source, code)) }
	declare("approved")
	first := a.expect("create function")
	sum := sha256.Sum256([]byte(a.read("code.zip")))
	declare("unapproved")
	a.expect("create function")
	declare("approved")
	_, err := a.tryApply(first)
	expectError(a.t, err, engine.StalePlan, `the file "code.zip" changed after function was planned from it`)
	uploaded := func() string { return a.moto.REST(a.t, "lambda", "GET", "/2015-03-31/functions", "") }
	if functions := uploaded(); strings.Contains(functions, "worker") {
		a.t.Fatalf("the stale plan made %s", functions)
	}

	a.converge("create function")
	if functions := uploaded(); !strings.Contains(functions, base64.StdEncoding.EncodeToString(sum[:])) {
		a.t.Errorf("the approved code is not in %s", functions)
	}
}

func (a *account) shareIDs() {
	const (
		filter = `
%[1]s: $aws.#Resource.aws_cloudwatch_log_metric_filter & {
	name: "errors", log_group_name: %[2]q, pattern: %[1]q
	metric_transformation: [{name: "errors", namespace: "app", value: "1"}]
}`
		block = `
block: $aws.#Resource.aws_s3_bucket_public_access_block & {bucket: "logs", block_public_acls: true}`
		versioning = `
versioning: $aws.#Resource.aws_s3_bucket_versioning & {
	bucket: "logs", versioning_configuration: [{status: "Enabled"}], $import: "logs"
}`
	)
	for _, group := range []string{"web", "api"} {
		a.moto.JSON(a.t, "logs", "Logs_20140328.CreateLogGroup", fmt.Sprintf(`{"logGroupName": %q}`, group))
	}
	a.moto.REST(a.t, "s3", "PUT", "/logs",
		"<CreateBucketConfiguration><LocationConstraint>eu-west-1</LocationConstraint></CreateBucketConfiguration>")
	a.moto.REST(a.t, "s3", "PUT", "/logs?versioning",
		"<VersioningConfiguration><Status>Enabled</Status></VersioningConfiguration>")
	plan := func(source string) *engine.Document {
		a.write("namesakes.cue", source)
		return a.plan(engine.PlanRequest{})
	}
	unremarked := func(source string, fates ...string) *engine.Document {
		doc := expectFates(a.t, plan(source), fates...)
		if len(doc.Warnings) > 0 {
			a.t.Errorf("the plan for %q warns %q", fates, doc.Warnings)
		}
		return doc
	}
	web := fmt.Sprintf(filter, "web", "web")
	api := fmt.Sprintf(filter, "api", "api")
	a.apply(unremarked(web+block, "create block", "create web"))
	a.apply(unremarked(web+block+api, "create api"))
	unremarked(web+versioning, "delete api", "delete block", "import versioning")

	copied := plan(web + block + api + fmt.Sprintf(filter, "copy", "web"))
	expectWarning(a.t, copied.Warnings, "copy: it names the same id as web")
}
