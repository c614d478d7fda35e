// Clients:  basic, post (where the secret goes), jwt (private_key_jwt), public, and bound-jwt and
//           bound-public, which must use DPoP. Every proof needs a nonce.
// /token       oidc-provider's token endpoint
// /me          its own resource, for a token that came of a refresh token
// /jwt-bearer  a token endpoint for that grant
// /events      a resource for any other token; it checks the token, and no proof
// /consent     issues a refresh token
import { createPublicKey, randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { text } from 'node:stream/consumers';

const [module, addr, keyFile, secret] = process.argv.slice(2);
const require = createRequire(`${module}/`);
const { default: Provider } = await import(`${module}/lib/index.js`);
const { jwtVerify } = require('jose');

const issuer = `http://${addr}`;
const key = createPublicKey(readFileSync(keyFile));
const jwks = { keys: [{ ...key.export({ format: 'jwk' }), kid: 'key-1' }] };
const scope = 'openid offline_access';
const client = (id, method, more) => ({
  client_id: id, token_endpoint_auth_method: method, dpop_bound_access_tokens: id.startsWith('bound'),
  grant_types: ['authorization_code', 'refresh_token', 'client_credentials'], redirect_uris: ['https://client.test/'], ...more,
});

const provider = new Provider(issuer, {
  clients: [
    client('basic', 'client_secret_basic', { client_secret: secret }),
    client('post', 'client_secret_post', { client_secret: secret }),
    client('jwt', 'private_key_jwt', { jwks }),
    client('bound-jwt', 'private_key_jwt', { jwks }),
    client('public', 'none'),
    client('bound-public', 'none'),
  ],
  scopes: ['openid', 'offline_access', 'logs'],
  features: {
    devInteractions: { enabled: false },
    clientCredentials: { enabled: true },
    dPoP: { enabled: true, nonceSecret: randomBytes(32), requireNonce: () => true },
  },
  rotateRefreshToken: true,
  findAccount: (_, accountId) => ({ accountId, claims: () => ({ sub: accountId }) }),
});
provider.on('grant.success', (ctx) => console.log('granted', ctx.oidc.client.clientId, ctx.oidc.params.grant_type));
provider.on('grant.error', (_, err) => console.log('refused', err.error, err.error_detail ?? err.error_description));

const routes = {
  async '/consent'(ctx) {
    const grant = new provider.Grant({ accountId: 'alice', clientId: ctx.query.client });
    grant.addOIDCScope(scope);
    const holder = await provider.Client.find(ctx.query.client);
    ctx.body = await new provider.RefreshToken({ accountId: 'alice', client: holder, grantId: await grant.save(), scope }).save();
  },

  async '/events'(ctx) {
    const [scheme, value] = ctx.get('Authorization').split(' ');
    const token = await provider.ClientCredentials.find(value);
    ctx.assert(token?.tokenType === scheme, 401);
    ctx.body = { sub: `${token.clientId} ${token.scope}` };
  },

  // oidc-provider has no JWT-bearer grant, so this one is ours, around the check of its library jose.
  async '/jwt-bearer'(ctx) {
    const form = new URLSearchParams(await text(ctx.req));
    ctx.assert(form.get('grant_type') === 'urn:ietf:params:oauth:grant-type:jwt-bearer', 400);
    const { payload } = await jwtVerify(form.get('assertion'), key, { audience: ctx.href, maxTokenAge: '3m', requiredClaims: ['exp'] });
    const token = new provider.ClientCredentials({ clientId: `${payload.iss} as ${payload.sub}`, scope: payload.scope ?? form.get('scope') });
    ctx.body = { access_token: await token.save(), token_type: 'Bearer' };
  },
};
provider.use((ctx, next) => (routes[ctx.path] ? routes[ctx.path](ctx) : next()));

const [host, port] = addr.split(':');
provider.listen(Number(port), host);
