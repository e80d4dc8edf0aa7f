package engine_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/plangate/plangate/engine"
	"github.com/plangate/plangate/engine/enginetest"
)

// expireChildTokens ends the tokens that the provider's processes have made for themselves, as their age would.
func expireChildTokens(t *testing.T, vault *enginetest.VaultServer) {
	t.Helper()
	var root struct{ Data struct{ Accessor string } }
	vault.Call(t, "GET", "auth/token/lookup-self", "", &root)
	var all struct{ Data struct{ Keys []string } }
	vault.Call(t, "LIST", "auth/token/accessors", "", &all)
	if len(all.Data.Keys) < 2 {
		t.Fatal("no provider has made a token")
	}
	for _, accessor := range all.Data.Keys {
		if accessor != root.Data.Accessor {
			vault.Call(t, "POST", "auth/token/revoke-accessor", fmt.Sprintf(`{"accessor": %q}`, accessor), nil)
		}
	}
}

func TestAServerOutlivesItsProvidersToken(t *testing.T) {
	t.Parallel()
	vault := enginetest.Vault(t)
	const group = "%s: $vault.#Resource.vault_identity_group & {name: %[1]q}\n"
	source := vaultSettings(vault, "max_lease_ttl_seconds: 600") + fmt.Sprintf(group, "team")
	e := newEstate(t, []string{"vault"}, source)
	e.converge("create team")
	for range 2 {
		expireChildTokens(t, vault)
		e.expectDrifted()
	}

	// The token expires while a plan waits for its approval.
	e.source(source + fmt.Sprintf(group, "guests"))
	doc := e.plan(engine.PlanRequest{Refresh: "all"})
	expireChildTokens(t, vault)
	e.apply(doc)
	vault.Call(t, "GET", "identity/group/name/guests", "", nil)
}

func TestTwoAppliesLoseNoneOfAGroupsPolicies(t *testing.T) {
	t.Parallel()
	vault := enginetest.Vault(t)
	const policies = `
		for side in ["left", "right"] for i in [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14] {
			(side): "p\(i)": $vault.#Resource.vault_identity_group_policies & {
				group_id:  %s
				policies:  ["\(side)-\(i)"]
				exclusive: false
			}
		}`
	tests := []struct {
		name       string
		twoServers bool
		managed    bool
		inTurn     bool
	}{
		{name: "one-server", managed: true},
		{name: "one-after-the-other", managed: true, inTurn: true},
		{name: "two-servers", twoServers: true, managed: true},
		{name: "two-servers-and-a-written-id", twoServers: true},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			var group struct {
				Data struct {
					ID       string
					Policies []string
				}
			}
			source := vaultSettings(vault, "")
			id := "group.id"
			if test.managed {
				source += fmt.Sprintf(
					"group: $vault.#Resource.vault_identity_group & {name: %q, external_policies: true}\n", test.name)
			} else {
				vault.Call(t, "POST", "identity/group", fmt.Sprintf(`{"name": %q}`, test.name), &group)
				id = fmt.Sprintf("%q", group.Data.ID)
			}
			e := newEstate(t, []string{"vault"}, source+fmt.Sprintf(policies, id))
			if test.managed {
				e.apply(e.planOnly("group"))
			}
			other := e.Engine
			if test.twoServers {
				other = e.open()
			}
			left := e.planOnly("left")
			right := e.planOnly("right")
			if test.inTurn {
				// On a busy machine one apply may have written its records before the other is admitted.
				e.apply(left)
				e.apply(right)
			} else {
				for _, ended := range []<-chan error{startApply(e.Engine, left), startApply(other, right)} {
					e.must(<-ended)
				}
			}
			e.expectDrifted()
			vault.Call(t, "GET", "identity/group/name/"+test.name, "", &group)
			if got := group.Data.Policies; len(got) != 30 {
				t.Errorf("the group has %d policies: %q", len(got), slices.Sorted(slices.Values(got)))
			}

			// All thirty have the group's id, and yet none takes another's object.
			e.source(source + fmt.Sprintf(strings.Replace(policies, "[0, ", "[15, ", 1), id))
			if doc := e.plan(engine.PlanRequest{}); len(doc.Warnings) > 0 || doc.Summary.Add != 2 {
				t.Errorf("the plan has %+v, and warns %q", doc.Summary, doc.Warnings)
			}
		})
	}
}

func TestAProviderSaysWhatItsConfigurationLacks(t *testing.T) {
	t.Parallel()
	vault := enginetest.Vault(t)
	const group = `team: $vault.#Resource.vault_identity_group & {name: "team"}`
	e := newEstate(t, []string{"vault"}, vaultSettings(vault, `headers: [{name: "X-Team"}]`)+group)
	e.failPlan("$vault: setting up", "value", "required")

	e.source(vaultSettings(vault, `headers: [{name: "X-Team", value: "a"}]`) + group)
	if doc := e.expect("create team"); len(doc.Warnings) > 0 {
		t.Errorf("a first plan warns %q", doc.Warnings)
	}
}

func TestTheEnvironmentOfInitDoesNotDecideWhatAProviderRequires(t *testing.T) {
	plain := newEstate(t, []string{"test"}, "")
	t.Setenv("TESTPROVIDER_LABEL_REQUIRED", "1")
	e := newEstate(t, []string{"test"}, testThing("a", ""))
	t.Setenv("TESTPROVIDER_LABEL_REQUIRED", "")
	e.expect("create a")
	if got, want := e.read("plangate.lock.json"), plain.read("plangate.lock.json"); got != want {
		t.Errorf("the lock files differ:\n%s\n%s", got, want)
	}
}
