package snapshot

// Origin says where a Setting was given.
type Origin string

// The places that give variables their values.
const (
	FromEnv  Origin = "env"  // TF_VAR_NAME
	FromFile Origin = "file" // terraform.tfvars, *.auto.tfvars and -var-file
	FromFlag Origin = "flag" // -var, and a tool's tags
)

// Setting gives values to a root's variables. Its Text may be a secret.
type Setting struct {
	From Origin `json:"from"`
	// Name and Text are a variable's name and value as they were typed, or else a file's name and content.
	Name string `json:"name"`
	Text string `json:"text"`
	// Ephemeral is set on a setting from the environment that no plan may store. Its apply reads it again.
	Ephemeral bool `json:"ephemeral,omitempty"`
}

// Storable returns the settings without the texts of the ephemeral ones.
func Storable(settings []Setting) []Setting {
	var storable []Setting
	for _, setting := range settings {
		if setting.Ephemeral {
			setting.Text = ""
		}
		storable = append(storable, setting)
	}
	return storable
}
