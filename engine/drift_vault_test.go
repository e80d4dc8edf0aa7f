package engine_test

import (
	"fmt"
	"testing"

	"github.com/plangate/plangate/engine"
	"github.com/plangate/plangate/engine/enginetest"
)

func TestRotatedTokenIsReadBeforeItsProviderIsSetUp(t *testing.T) {
	t.Parallel()
	vault := enginetest.Vault(t)
	token := ""
	rotate := func() {
		if token != "" {
			vault.Call(t, "POST", "auth/token/revoke", fmt.Sprintf(`{"token": %q}`, token), nil)
		}
		var made struct {
			Auth struct {
				Token string `json:"client_token"`
			}
		}
		vault.Call(t, "POST", "auth/token/create", `{"policies": ["root"]}`, &made)
		token = made.Auth.Token
		vault.Call(t, "POST", "secret/data/deployer", fmt.Sprintf(`{"data": {"token": %q}}`, token), nil)
	}
	rotate()
	providers := fmt.Sprintf(`import v "pravo.dev/providers/hashicorp/vault"
$vault: {address: %q, token: %q}
deployer: $vault.#Data.vault_kv_secret_v2 & {mount: "secret", name: "deployer"}
$deployer: v.#Provider & {address: %[1]q, token: deployer.data.token}
`, vault.URL, vault.Token)
	const group = "%s: $deployer.#Resource.vault_identity_group & {name: %[1]q}\n"
	e := newEstate(t, []string{"vault"}, providers+fmt.Sprintf(group, "team")+fmt.Sprintf(group, "guests"))
	e.converge("create guests", "create team")

	rotate()
	if report := e.expectFindings(e.drift(engine.DriftRequest{Due: true})); len(report.Read) != 2 {
		t.Errorf("the sweep read %q", report.Read)
	}

	rotate()
	e.source(providers + fmt.Sprintf(group, "team"))
	if result := e.apply(e.plan(engine.PlanRequest{Only: []string{"guests"}})); result.Destroyed != 1 {
		t.Errorf("the deletion gave %+v", result)
	}

	rotate()
	doc := e.plan(engine.PlanRequest{Destroy: true})
	if result := e.apply(doc); result.Destroyed != 1 {
		t.Errorf("the destroy gave %+v", result)
	}
	e.expectUnshown(token, doc)
}
