package script

import (
	"embed"
	"fmt"
	"path"
	"sync"

	"github.com/evanw/esbuild/pkg/api"

	"github.com/hark/hark/internal/quickjs"
)

//go:embed runtime/*.ts runtime/modules
var runtimeFiles embed.FS

// runtimeName is what stack traces call every file of the runtime.
const runtimeName = "<hark>"

var compiledRuntime = struct {
	sync.Mutex
	byName map[string]quickjs.Bytecode
}{byName: map[string]quickjs.Bytecode{}}

// runtimeModule returns a file of runtime/, by the name that its neighbours
// import it by, as the function that boot.ts expects. Each is compiled when a
// script first needs it, so no generated code is kept in the repository.
func runtimeModule(name string) (quickjs.Bytecode, error) {
	compiledRuntime.Lock()
	defer compiledRuntime.Unlock()
	if code, ok := compiledRuntime.byName[name]; ok {
		return code, nil
	}
	source, err := runtimeFiles.ReadFile(path.Join("runtime", name+".ts"))
	if err != nil {
		return quickjs.Bytecode{}, err
	}
	result := api.Transform(string(source), api.TransformOptions{Loader: api.LoaderTS, Format: api.FormatCommonJS, Target: target})
	if len(result.Errors) > 0 {
		return quickjs.Bytecode{}, fmt.Errorf("compiling the runtime's %s: %s", name, result.Errors[0].Text)
	}
	code, err := quickjs.Compile(runtimeName, `(function (host, module, require) { "use strict";`+string(result.Code)+"})")
	if err == nil {
		compiledRuntime.byName[name] = code
	}
	return code, err
}
