package addr_test

import (
	"testing"

	"github.com/plangate/plangate/engine/internal/model/addr"
)

func TestOpenTofusSpellingIsKept(t *testing.T) {
	service := addr.Addr("").Name("module").Name("svc")
	for want, built := range map[string]addr.Addr{
		`module.svc["api"].random_pet.my-host[0]`: service.Key("api").Name("random_pet").Name("my-host").Index(0),
		`module.svc["0"]._x`:                      service.Key("0").Name("_x"),
		`module.svc[""]`:                          service.Key(""),
		`module.svc["a\"b\\c\n].[é"]`:             service.Key("a\"b\\c\n].[é"),
		`module.svc["$${a} %%{b} $$ $$${"]`:       service.Key("${a} %{b} $$ $${"),
		`module.svc["\u0007\u00a0"]`:              service.Key("\a\u00a0"),
		`provider["hashicorp/aws"].west`:          addr.ProviderNode("", "registry.terraform.io/hashicorp/aws", "west"),
	} {
		parsed, err := addr.ParseTofu(want)
		if string(built) != want || err != nil || parsed != built || addr.Tofu(built.Steps()) != built {
			t.Errorf("%s was built as %s, and parsed as %s (%v)", want, built, parsed, err)
		}
	}
}

func TestParseTofuRefuses(t *testing.T) {
	for _, text := range []string{"", "a.", `a."b"`, "a[b]", "a[-1]", `a["b"`, "a.#members", "a.1b", "a b", "a[0]b"} {
		if a, err := addr.ParseTofu(text); err == nil {
			t.Errorf("%q was read as %s", text, a)
		}
	}
}

func TestWithoutKeysAndOwner(t *testing.T) {
	instance := addr.Addr(`module.m["#a.b"].t.my-x[3]`)
	if got := instance.WithoutKeys(); got != "module.m.t.my-x" {
		t.Errorf("without keys: %s", got)
	}
	if instance.Owner() != instance || instance.Part("precondition").Owner() != instance {
		t.Errorf("owners: %s and %s", instance.Owner(), instance.Part("precondition").Owner())
	}
}
