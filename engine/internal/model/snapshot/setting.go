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
	// Ephemeral is set where a stored plan has only the Name of a variable. Its apply needs the value again.
	Ephemeral bool `json:"ephemeral,omitempty"`
}
