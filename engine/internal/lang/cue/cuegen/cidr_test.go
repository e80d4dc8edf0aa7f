package cuegen

import (
	"encoding/json"
	"fmt"
	"math/big"
	"math/rand/v2"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/cuecontext"
	"cuelang.org/go/cue/parser"

	"github.com/plangate/plangate/engine/enginetest"
)

const refused = "refused"

// cueContext is shared, since a scope must come from the context that compiles in it. The tests run one at a time.
var cueContext = cuecontext.New()

// cidrCall is one computation, in both languages.
type cidrCall struct{ cue, hcl string }

func subnet(prefix string, newbits int, netnum string) cidrCall {
	return cidrCall{
		cue: fmt.Sprintf("#Subnet & {prefix: %q, newbits: %d, netnum: %s}", prefix, newbits, netnum),
		hcl: fmt.Sprintf("cidrsubnet(%q, %d, %s)", prefix, newbits, netnum),
	}
}

func host(prefix, hostnum string) cidrCall {
	return cidrCall{
		cue: fmt.Sprintf("#Host & {prefix: %q, hostnum: %s}", prefix, hostnum),
		hcl: fmt.Sprintf("cidrhost(%q, %s)", prefix, hostnum),
	}
}

func netmask(prefix string) cidrCall {
	return cidrCall{cue: fmt.Sprintf("#Netmask & {prefix: %q}", prefix), hcl: fmt.Sprintf("cidrnetmask(%q)", prefix)}
}

func cidrPackage(t *testing.T) cue.Value {
	t.Helper()
	pkg := cueContext.CompileBytes(CIDR(""))
	if err := pkg.Validate(); err != nil {
		t.Fatal(err)
	}
	return pkg
}

func outOf(pkg cue.Value, expr string) cue.Value {
	return cueContext.CompileString("("+expr+").out", cue.Scope(pkg))
}

// askTofu returns the real OpenTofu's result for each call.
func askTofu(t *testing.T, calls []cidrCall) []string {
	t.Helper()
	var tries []string
	for _, call := range calls {
		tries = append(tries, fmt.Sprintf("try(%s, %q)", call.hcl, refused))
	}
	dir := t.TempDir()
	for name, text := range map[string]string{
		"main.tf": "locals {\nresults = [\n" + strings.Join(tries, ",\n") + "\n]\n}\n",
		"tofurc":  "",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	cmd := exec.CommandContext(t.Context(), enginetest.Program(t, "tofu"), "console")
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "TF_CLI_CONFIG_FILE="+filepath.Join(dir, "tofurc"))
	cmd.Stdin = strings.NewReader("jsonencode(local.results)\n")
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("tofu console: %v\n%s", err, output)
	}
	text, _ := strconv.Unquote(strings.TrimSpace(string(output)))
	var results []string
	if err := json.Unmarshal([]byte(text), &results); err != nil || len(results) != len(calls) {
		t.Fatalf("tofu console printed %s", output)
	}
	return results
}

func edgeCalls() []cidrCall {
	calls := []cidrCall{
		subnet("10.1.0.0/16", 8, "255"), subnet("10.1.0.0/16", 8, "256"), subnet("10.1.0.0/16", 0, "1"),
		subnet("10.1.0.0/16", 16, "65535"), subnet("10.1.0.0/16", 17, "0"), subnet("0.0.0.0/0", 32, "4294967295"),
		subnet("fd00:fd12:3456:7890::/56", 16, "162"), subnet("fd00::/8", 100, "18446744073709551617"),
		subnet("::/0", 128, "340282366920938463463374607431768211455"), subnet("::/0", 129, "0"),
		subnet("::ffff:10.0.0.0/112", 8, "1"), subnet("::/80", 24, "16776970"), subnet("10.0.0.0/8", 8, "1.5"),
		host("10.0.0.0/24", "255"), host("10.0.0.0/24", "256"), host("10.0.0.0/24", "-256"), host("10.0.0.0/24", "-257"),
		host("10.0.0.0/24", "0.5"), host("::/0", "340282366920938463463374607431768211455"),
		host("::/0", "-340282366920938463463374607431768211455"), host("::/64", "281470681743361"),
		host("::/96", "16909060"), host("::/64", "281474976710656"),
	}
	for _, prefix := range []string{
		"0.0.0.0/0", "10.1.2.3/8", "172.16.0.0/12", "192.168.1.255/31", "255.255.255.255/32", "010.001.00.0/016",
		"::/0", "::1/128", "FD00:0:0:A::/64", "2001:0db8:0:0:1:0:0:1/127", "00fd00::/0120", "64:ff9b::1.02.3.4/120",
		"1:2:3:4:5:6:7::/128", "1:2:3:4::5:6:7:8/128", "fe80::1%eth0/64", "fd00::/129", "fd00:::1/64", "1ffff::/16",
		"", "/", "10.0.0.0", "10.0.0.0/", "10.0.0.0/33", "10.0.0.0/-1", "10.0.0.0/+8", "10.0.0/8", "10.0.0.256/24",
		" 10.0.0.0/8", "10.0.0.0/8 ", "10.0.0.0/8/8", "0x10.0.0.0/8", "10.0.0.0/255.0.0.0", "example.com/8",
	} {
		calls = append(calls, netmask(prefix), subnet(prefix, 0, "0"), subnet(prefix, 1, "1"),
			host(prefix, "0"), host(prefix, "1"), host(prefix, "-1"))
	}
	return calls
}

func randomCalls() []cidrCall {
	random := rand.New(rand.NewPCG(1, 2))
	bytes := func(n int) []byte {
		data := make([]byte, n)
		for i := range data {
			data[i] = byte(random.IntN(256) * min(random.IntN(3), 1)) // Runs of zeros test how IPv6 is shortened.
		}
		return data
	}
	number := func(bits int) string {
		return new(big.Int).Rsh(new(big.Int).SetBytes(bytes(16)), uint(128-bits)).String()
	}
	var calls []cidrCall
	for range 100 {
		address, _ := netip.AddrFromSlice(bytes([]int{4, 16}[random.IntN(2)]))
		length := random.IntN(address.BitLen() + 1)
		prefix := fmt.Sprintf("%s/%d", address, length)
		room := address.BitLen() - length
		newbits := random.IntN(room + 1)
		calls = append(calls, netmask(prefix), subnet(prefix, newbits, number(newbits)),
			host(prefix, number(room)), host(prefix, "-"+number(room)))
	}
	return calls
}

func TestCIDRGivesOpenTofusResultsAndRefusals(t *testing.T) {
	pkg := cidrPackage(t)
	calls := append(edgeCalls(), randomCalls()...)
	for i, want := range askTofu(t, calls) {
		got, err := outOf(pkg, calls[i].cue).String()
		if err != nil {
			got = refused
		}
		if got != want {
			t.Errorf("%s gives %s (%v), and OpenTofu %s", calls[i].cue, got, err, want)
		}
	}
}

// OpenTofu answers the calls at the end with something that is not in the network, such as 0.0.1.0/24 for the first.
func TestCIDRSaysWhyItRefuses(t *testing.T) {
	pkg := cidrPackage(t)
	for call, want := range map[cidrCall]string{
		subnet("10.0.0.0/24", 9, "0"): "10.0.0.0/24 has 8 bits left, so newbits cannot be 9",
		subnet("10.0.0.0/16", 2, "4"): "netnum 4 does not fit in 2 new bits",
		subnet("10.0.0.0", 8, "0"):    `"10.0.0.0"`,
		host("10.0.0.0/30", "4"):      "10.0.0.0/30 has no host number 4",
		host("10.0.0.0/33", "4"):      `"10.0.0.0/33"`,
		netmask("fd00::/8"):           "fd00::/8 is IPv6, which has no netmask",

		subnet("10.0.0.0/16", 8, "-1"):                 "netnum must not be negative",
		subnet("10.1.0.0/16", -8, "3"):                 "newbits must not be negative",
		subnet("fd00::/8", 64, "18446744073709551616"): "does not fit in 64 new bits",
		host("fd00::/64", "18446744073709551616"):      "has no host number",
		host("::ffff:10.0.0.0/112", "1"):               "as an IPv4 prefix",
		netmask("::ffff:10.0.0.0/112"):                 "has no netmask",
	} {
		if err := outOf(pkg, call.cue).Validate(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %q", call.cue, err, want)
		}
	}
}

func TestCIDRWorksInAModuleOfAnOldLanguageVersion(t *testing.T) {
	const language = "v0.9.0"
	file, err := parser.ParseFile("cidr.cue", CIDR(language), parser.Version(language))
	if err != nil {
		t.Fatal(err)
	}
	pkg := cueContext.BuildFile(file)
	if got, err := outOf(pkg, subnet("10.1.0.0/16", 8, "2").cue).String(); got != "10.1.2.0/24" {
		t.Errorf("got %s, %v", got, err)
	}
	err = outOf(pkg, host("10.0.0.0/30", "4").cue).Validate()
	if err == nil || !strings.Contains(err.Error(), "has no host number 4") {
		t.Errorf("got %v", err)
	}
}

func TestCIDRWaitsForAnArgumentThatIsNotKnown(t *testing.T) {
	pkg := cidrPackage(t)
	for _, expr := range []string{
		`#Subnet & {prefix: string, newbits: 8, netnum: 1}`,
		`#Subnet & {prefix: "10.0.0.0/8", newbits: _, netnum: 1}`,
		`#Subnet & {prefix: "10.0.0.0/8", newbits: 8, netnum: number}`,
		`#Host & {prefix: _, hostnum: 1}`,
		`#Host & {prefix: "10.0.0.0/8", hostnum: int}`,
		`#Netmask & {prefix: string}`,
	} {
		out := outOf(pkg, expr)
		if text, err := out.String(); err == nil {
			t.Errorf("%s gives %s", expr, text)
		}
		if err := cueContext.CompileString(expr, cue.Scope(pkg)).Validate(); err != nil {
			t.Errorf("%s is an error: %v", expr, err)
		}
	}
}
