package probe

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
)

func (c *cluster) tryRegistry(ctx context.Context) {
	var results []Result
	for _, url := range c.registry.URLs {
		results = append(results, c.tryReplica(ctx, url))
	}
	c.tolerate(results)
}

func (c *cluster) tryReplica(ctx context.Context, url string) Result {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	subject := "registry " + url
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url+"/subjects", nil)
	if err != nil {
		return failed(subject, err)
	}
	response, err := c.registry.Client.Do(request)
	if err != nil {
		return failed(subject, err)
	}
	defer response.Body.Close()

	// The body is never shown: a proxy's error page may echo the request's headers.
	result := Result{Verdict: Failed, Subject: subject, Detail: "it answered " + http.StatusText(response.StatusCode)}
	switch response.StatusCode {
	case http.StatusOK:
		if token, _ := json.NewDecoder(io.LimitReader(response.Body, 1<<10)).Token(); token == json.Delim('[') {
			return Result{Verdict: Passed, Subject: subject, Detail: "lists its subjects"}
		}
		result.Cause = "the answer is no list of subjects, so this may be a web page; check schema.registry.url"
	case http.StatusUnauthorized:
		result.Cause = "the registry refused the login; check basic.auth.user.info or the bearer.auth.* properties"
	case http.StatusForbidden:
		result.Verdict = Warning
		result.Cause = "a permission is missing; the user may not list subjects, but may still be able to read schemas"
	case http.StatusNotFound:
		result.Cause = "the path in schema.registry.url is wrong, or a permission is missing"
	default:
		result.Cause = "the registry, or a proxy before it, is failing or wants TLS"
	}
	return result
}
