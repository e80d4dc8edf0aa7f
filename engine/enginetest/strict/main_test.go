package main

import (
	"strings"
	"testing"
)

func TestReportFailsOnASkipAndShowsWhatDidNotPass(t *testing.T) {
	const events = `
{"Action":"output","Package":"p","Test":"TestGood","Output":"quiet\n"}
{"Action":"pass","Package":"p","Test":"TestGood"}
{"Action":"output","Package":"p","Test":"TestBad","Output":"wrong\n"}
{"Action":"fail","Package":"p","Test":"TestBad"}
{"Action":"output","Package":"p","Test":"TestShy","Output":"no tofu\n"}
{"Action":"skip","Package":"p","Test":"TestShy"}
{"Action":"output","Package":"p","Test":"TestHung","Output":"timed out\n"}
{"Action":"output","Package":"p","Output":"FAIL p\n"}
{"Action":"fail","Package":"p"}
{"Action":"skip","Package":"untested"}`
	var out strings.Builder
	err := report(&out, strings.NewReader(events))
	if err == nil || err.Error() != "skipped: p.TestShy" {
		t.Errorf("error = %v", err)
	}
	if want := "wrong\nno tofu\nFAIL p\ntimed out\n"; out.String() != want {
		t.Errorf("printed %q, want %q", out.String(), want)
	}
}
