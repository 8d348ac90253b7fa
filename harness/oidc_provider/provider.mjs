// An OpenID provider, with a sign-in page that asks only for a name.
import { createServer } from "node:http";
import Provider from "oidc-provider";

const { issuer, port, client, accounts } = JSON.parse(process.argv[2]);

const provider = new Provider(issuer, {
  clients: [client],
  claims: { openid: ["sub"], email: ["email", "email_verified"], groups: ["groups"] },
  pkce: { required: () => true },
  features: { devInteractions: { enabled: false } },
  findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub, ...accounts[sub] }) }),
});
provider.proxy = true;

async function interact(request, response) {
  const query = new URL(request.url, issuer).searchParams;
  const { params } = await provider.interactionDetails(request, response);
  if (query.has("refuse")) {
    const refusal = { error: "access_denied", error_description: "The person said no" };
    return provider.interactionFinished(request, response, refusal);
  }
  if (!query.has("name")) {
    response.setHeader("Content-Type", "text/html");
    return response.end(
      '<form><label>Name<input name="name"></label><button>Go on</button><button name="refuse">Refuse</button></form>',
    );
  }
  const accountId = query.get("name");
  const grant = new provider.Grant({ accountId, clientId: params.client_id });
  grant.addOIDCScope(params.scope);
  const result = { login: { accountId }, consent: { grantId: await grant.save() } };
  return provider.interactionFinished(request, response, result);
}

const standard = provider.callback();
createServer((request, response) =>
  (request.url.startsWith("/interaction/") ? interact : standard)(request, response),
).listen(port, "127.0.0.1");
