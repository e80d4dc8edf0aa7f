package enginetest

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
)

// AWSRegion is the region that MotoServer's own requests go to. Give it to the provider as its region.
const AWSRegion = "eu-west-1"

const madeUpKey = "made-up"

// MotoServer is moto, an emulator of AWS, on loopback. It belongs to one test and its subtests.
//
// The AWS provider calls Amazon and the metadata address unless it is told otherwise. Configure it
// only in a process that has Env as its whole AWS environment, or after Setenv.
type MotoServer struct {
	URL string
}

// Moto starts an empty emulator, which stops when the test ends. Settings are more variables for it:
// MOTO_IAM_LOAD_MANAGED_POLICIES=true gives it Amazon's policies, such as AdministratorAccess.
func Moto(t testing.TB, settings ...string) *MotoServer {
	t.Helper()
	port := strconv.Itoa(freePort(t))
	m := &MotoServer{URL: "http://127.0.0.1:" + port}
	cmd := exec.Command(Program(t, "moto_server"), "-H", "127.0.0.1", "-p", port)
	cmd.Env = append([]string{"MOTO_EC2_LOAD_DEFAULT_AMIS=false"}, settings...)
	startService(t, cmd, newRequest(t, http.MethodGet, m.URL+"/moto-api/", ""))
	return m
}

// Env returns the variables that keep the AWS provider to this emulator, and from the user's credentials.
// Add them to an environment that has no other AWS_ or proxy variable.
func (m *MotoServer) Env() []string {
	return []string{
		"AWS_ACCESS_KEY_ID=" + madeUpKey,
		"AWS_SECRET_ACCESS_KEY=" + madeUpKey,
		"AWS_ENDPOINT_URL=" + m.URL,
		"AWS_EC2_METADATA_DISABLED=true",
		"AWS_CONFIG_FILE=" + os.DevNull,
		"AWS_SHARED_CREDENTIALS_FILE=" + os.DevNull,
		// For a bucket's tags the provider puts the account's id before the endpoint's host, and would ask
		// the name servers for 123456789012.127.0.0.1. As the proxy, the emulator gets whatever is not for loopback.
		"HTTP_PROXY=" + m.URL,
		"HTTPS_PROXY=" + m.URL,
	}
}

// ReachesAWS reports whether a variable, given as NAME=value, is one that must not stand beside those of Env.
func ReachesAWS(variable string) bool {
	name, _, _ := strings.Cut(variable, "=")
	return strings.Contains(name, "AWS_") || strings.HasSuffix(strings.ToUpper(name), "_PROXY")
}

// Setenv replaces this process's AWS and proxy variables with Env until the test ends, for an engine that runs in it.
// As with testing.T.Setenv, the test cannot be parallel.
func (m *MotoServer) Setenv(t testing.TB) {
	t.Helper()
	for _, variable := range os.Environ() {
		if !ReachesAWS(variable) {
			continue
		}
		name, _, _ := strings.Cut(variable, "=")
		t.Setenv(name, "") // This restores the value afterwards.
		if err := os.Unsetenv(name); err != nil {
			t.Fatal(err)
		}
	}
	for _, variable := range m.Env() {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
}

// Query calls a service that takes forms, such as iam or ec2, as someone would by hand. It returns the answer's XML.
//
//	m.Query(t, "iam", "AttachRolePolicy", url.Values{"RoleName": {"app"}, "PolicyArn": {arn}})
func (m *MotoServer) Query(t testing.TB, service, action string, parameters url.Values) string {
	t.Helper()
	form := "Action=" + action + "&" + parameters.Encode()
	request := m.request(t, service, http.MethodPost, "/", form)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	return string(send(t, request))
}

// JSON calls a service that takes JSON, such as sqs or ssm, and returns the answer.
//
//	m.JSON(t, "sqs", "AmazonSQS.CreateQueue", `{"QueueName": "jobs"}`)
func (m *MotoServer) JSON(t testing.TB, service, target, body string) string {
	t.Helper()
	request := m.request(t, service, http.MethodPost, "/", body)
	request.Header.Set("Content-Type", "application/x-amz-json-1.0")
	request.Header.Set("X-Amz-Target", target)
	return string(send(t, request))
}

// REST calls a service that takes paths, such as s3 or lambda, and returns the answer.
//
//	m.REST(t, "s3", "GET", "/logs?versioning", "")
func (m *MotoServer) REST(t testing.TB, service, method, path, body string) string {
	t.Helper()
	return string(send(t, m.request(t, service, method, path, body)))
}

// request names the service and the region where a signature would. The emulator checks nothing else of it.
func (m *MotoServer) request(t testing.TB, service, method, path, body string) *http.Request {
	t.Helper()
	request := newRequest(t, method, m.URL+path, body)
	request.Header.Set("Authorization", fmt.Sprintf(
		"AWS4-HMAC-SHA256 Credential=%s/20260101/%s/%s/aws4_request, SignedHeaders=host, Signature=0",
		madeUpKey, AWSRegion, service))
	return request
}
