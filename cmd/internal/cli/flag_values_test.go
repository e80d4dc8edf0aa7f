package cli

import (
	"slices"
	"testing"
)

func TestAddressListsSplitOutsideQuotes(t *testing.T) {
	var addrs addressesValue
	err := addrs.Set(`web, svc."a,b",pool[0]`)
	if err != nil || !slices.Equal(addrs, []string{"web", `svc."a,b"`, "pool[0]"}) {
		t.Errorf("got %q, %v", addrs, err)
	}
	for _, bad := range []string{"", " ", "a,", ",a"} {
		if new(addressesValue).Set(bad) == nil {
			t.Errorf("%q was accepted", bad)
		}
	}
}

func TestSizes(t *testing.T) {
	for text, want := range map[string]sizeValue{
		"4096":      4096,
		"512MiB":    512 << 20,
		"1.5g":      3 << 29,
		"2 GB":      2 << 30,
		"0":         0,
		"-1":        0,
		"1e30":      0,
		"99999999T": 0,
	} {
		var got sizeValue
		if err := got.Set(text); got != want || (err != nil) != (want == 0) {
			t.Errorf("%s: got %d, %v", text, got, err)
		}
	}
}
