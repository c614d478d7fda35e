// A GraphQL audit log that pages by skip. Each poll asks for the events since the newest one of the poll
// before, oldest first, so that new events join at the end and no page shifts.

const QUERY = `query Audit($since: DateTime!, $skip: Int!, $take: Int!) {
  auditEvents(since: $since, orderBy: CREATED_AT_ASC, skip: $skip, take: $take) {
    nodes { id createdAt action actor { email } }
  }
}`;
const TAKE = 100;
// How much each poll reads again, for events that are logged late. id_path drops the repeats.
const OVERLAP_MS = 2 * 60 * 1000;

function buildRequest(ctx) {
  const since = ctx.state.newest ? new Date(Date.parse(ctx.state.newest) - OVERLAP_MS).toISOString() : ctx.defaultSince;
  return { body: { query: QUERY, variables: { since, skip: 0, take: TAKE } } };
}

function parseResponse(ctx, response) {
  // GraphQL reports errors with status 200, at times beside part of the data.
  if (response.body.errors?.length) throw new Error(response.body.errors[0].message);
  return response.body.data.auditEvents.nodes.map((node) => ({ ts: node.createdAt, event: node }));
}

function getNextPage(ctx, request, response) {
  // A short page proves nothing: the server may have a lower limit than TAKE.
  const count = response.body.data.auditEvents.nodes.length;
  if (count === 0) return null;
  request.body.variables.skip += count;
  return { body: request.body };
}

function commitState(ctx, events) {
  return { newest: events.at(-1)?.ts };
}
