package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hark/hark/harktest"
)

// schemaFolder writes pairs of a file's name and its text.
func schemaFolder(t *testing.T, namesAndTexts ...string) string {
	t.Helper()
	dir := t.TempDir()
	for i := 0; i < len(namesAndTexts); i += 2 {
		if err := os.WriteFile(filepath.Join(dir, namesAndTexts[i]), []byte(namesAndTexts[i+1]), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

const (
	teamSchema = `{"type": "record", "name": "hr.Team", "doc": "Works together.", "fields": [
		{"name": "lead_id", "type": "long", "doc": "Who answers."},
		{"name": "members", "type": {"type": "array", "items": "Member"}}]}`
	memberSchema = `{"type": "record", "name": "Member", "namespace": "hr", "fields": [{"name": "team", "type": ["null", "Team"]}]}`
)

func TestGenFromFilesThatReferToEachOther(t *testing.T) {
	asWindowsSavesIt := "\ufeff// A licence.\r\n" + strings.ReplaceAll(teamSchema, "\n", "\r\n")
	dir := schemaFolder(t, "team.avsc", asWindowsSavesIt, "Member.AVSC", memberSchema, "._team.avsc", "\x00\x05")
	runHark(t, "gen", "go", "--package", "hr", dir).expect(exitDone,
		"package hr\n", "// Works together.\n", "\t// Who answers.\n\tLeadID  int64 ", "Team *Team ", "func (Member) AvroSchema() string")
	runHark(t, "gen", "ts", filepath.Join(dir, "t*.avsc"), filepath.Join(dir, "Member.AVSC")).expect(exitDone,
		"/** Works together. */", "lead_id: number | bigint;", "team: Team | null;", "TeamOrTombstone = Team | null;")
}

func TestGenFromASubject(t *testing.T) {
	registry := harktest.NewRegistry(t)
	if _, err := registry.Register("ids-key", `{"type": "array", "items": "long"}`); err != nil {
		t.Fatal(err)
	}
	url := "schema.registry.url=" + registry.URL()
	startHark(t, Process{Environ: []string{"GOPACKAGE=wire"}}, "gen", "go", "--subject", "ids-key", "-X", url).
		expect(exitDone, "package wire\n", "type IdsKey = []int64")
	runHark(t, "gen", "ts", "--subject", "absent", "-X", url).expect(exitFailed, `subject "absent"`, "404")
	runHark(t, "gen", "ts", "--subject", "ids-key").expect(exitUsage, "set schema.registry.url")
}

func TestGenReplacesOnlyGeneratedCode(t *testing.T) {
	dir := schemaFolder(t, "team.avsc", teamSchema, "member.avsc", memberSchema)
	out := filepath.Join(dir, "wire", "types.go")
	for range 2 {
		runHark(t, "gen", "go", "-o", out, dir).expect(exitDone)
	}
	if code, _ := os.ReadFile(out); !strings.Contains(string(code), "package wire\n") {
		t.Errorf("wrote %s", code)
	}
	runHark(t, "gen", "ts", "-o", filepath.Join(dir, "team.avsc"), dir).expect(exitUsage, "is not generated code")
}

func TestGenNamesWhatIsWrong(t *testing.T) {
	size := func(symbol string) string {
		return `{"type": "enum", "name": "Size", "symbols": ["` + symbol + `"]}`
	}
	for want, files := range map[string][]string{
		"there is no .avsc file":          {"team.json", teamSchema},
		`unknown type "hr.Member"`:        {"team.avsc", teamSchema},
		"a.avsc:2: an Avro schema must":   {"a.avsc", "{\n\"type\" \"int\"}"},
		`an object has no "type"`:         {"a.avsc", `{"subject": "a", "version": 1, "id": 1, "schema": "\"int\""}`},
		"save it as UTF-8":                {"a.avsc", "\xff\xfe\"\x00i\x00n\x00t\x00\"\x00"},
		"invalid default":                 {"a.avsc", `{"type": "record", "name": "R", "fields": [{"name": "n", "type": "int", "default": null}]}`},
		"a and b define Size differently": {"a.avsc", size("S"), "b.avsc", size("L")},
		"two different definitions":       {"a.avsc", size("S"), "b.avsc", size("L"), "c.avsc", `["Size"]`},
		"always contains itself":          {"a.avsc", `{"type": "record", "name": "R", "fields": [{"name": "r", "type": "R"}]}`},
	} {
		runHark(t, "gen", "go", "--package", "p", schemaFolder(t, files...)).expect(exitUsage, want)
	}
	runHark(t, "gen").expect(exitUsage, "name a language")
	runHark(t, "gen", "go").expect(exitUsage, "--subject")
	runHark(t, "gen", "go", "--package", "my-types", schemaFolder(t, "a.avsc", size("S"))).expect(exitUsage, "--package")
}
