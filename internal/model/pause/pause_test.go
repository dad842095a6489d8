package pause

import (
	"testing"

	"github.com/snug-k8s/snug/internal/model/workload"
)

func TestWhichSwitchDecides(t *testing.T) {
	set := workload.Link{Ref: workload.Ref{Group: "apps", Kind: "StatefulSet", Namespace: "shop", Name: "db"}}
	top := workload.Link{Ref: workload.Ref{Group: "example.com", Kind: "Database", Namespace: "shop", Name: "db"}}
	for name, tc := range map[string]struct {
		switches        Switches
		setting, resume string
	}{
		"none":                   {Switches{"other": Paused}, "", ""},
		"an unknown value":       {Switches{All: "yes"}, Paused, "--all"},
		"a freeze under a pause": {Switches{All: Paused, Key(set.Ref): Frozen}, Frozen, "StatefulSet/db -n shop"},
		"a pause under a freeze": {Switches{Key(top.Ref): Frozen, Key(set.Ref): Paused}, Paused, "StatefulSet/db -n shop"},
		"a revert above":         {Switches{Key(top.Ref): Reverted, Key(set.Ref): Frozen}, Reverted, "Database/db -n shop"},
	} {
		if setting, resume := tc.switches.For([]workload.Link{set, top}); setting != tc.setting || resume != tc.resume {
			t.Errorf("%s: %q, lifted by %q", name, setting, resume)
		}
	}
}

func TestANamespacesSwitchCoversItsWorkloadsAlone(t *testing.T) {
	in := func(namespace string) []workload.Link {
		return []workload.Link{{Ref: workload.RefTo(namespace, "apps/v1", "Deployment", "web")}}
	}
	switches := Switches{NamespaceKey("all"): Reverted}
	if setting, resume := switches.For(in("all")); setting != Reverted || resume != "namespace/all" {
		t.Errorf("got %q, lifted by %q", setting, resume)
	}
	if setting, _ := switches.For(in("shop")); setting != "" {
		t.Errorf("another namespace is %s", setting)
	}
}
