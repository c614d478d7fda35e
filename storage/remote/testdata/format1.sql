-- What pg_dump gave of a database that the first release had written. It must never be made again.
SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE FUNCTION public.http_loader_acquire(_name text, _node text, _ttl bigint, _create boolean, OUT _verdict text, OUT _holder text, OUT _token bigint, OUT _state bytea, OUT _credentials bytea) RETURNS record
    LANGUAGE plpgsql
    AS $$
BEGIN
    IF NOT EXISTS (SELECT FROM http_loader_sources WHERE name = _name) THEN
        IF NOT _create THEN
            _verdict := 'behind'; _holder := ''; _token := 0;
            RETURN;
        END IF;
        INSERT INTO http_loader_sources (name) VALUES (_name) ON CONFLICT DO NOTHING;
    END IF;
    UPDATE http_loader_sources
        SET token = greatest(token + 1, (extract(epoch FROM clock_timestamp()) * 1000000)::bigint),
            serial = 0, node = _node, expires = http_loader_deadline(_ttl)
        WHERE name = _name AND expires <= clock_timestamp()
        RETURNING 'accepted', node, token, state, credentials INTO _verdict, _holder, _token, _state, _credentials;
    IF NOT FOUND THEN
        SELECT 'taken', node, token INTO _verdict, _holder, _token FROM http_loader_sources WHERE name = _name;
    END IF;
END $$;
CREATE FUNCTION public.http_loader_announce(_node text, _ttl bigint, _sources text) RETURNS json
    LANGUAGE sql
    AS $$
    INSERT INTO http_loader_nodes VALUES (_node, http_loader_deadline(_ttl), _sources)
        ON CONFLICT (name) DO UPDATE SET expires = excluded.expires, sources = excluded.sources;
    DELETE FROM http_loader_nodes WHERE name IN (
        SELECT name FROM http_loader_nodes WHERE expires <= clock_timestamp() FOR UPDATE SKIP LOCKED);
    SELECT coalesce(json_object_agg(name, sources), '{}') FROM http_loader_nodes WHERE expires > clock_timestamp();
$$;
CREATE FUNCTION public.http_loader_apply(_name text, _node text, _ttl bigint, _token bigint, _serial bigint, _acknowledged bigint, _restore boolean, _state bytea, _credentials bytea, _clear boolean, _sightings bytea, _before bigint, _budget bigint, _limit bigint, OUT _verdict text, OUT _evicted bigint) RETURNS record
    LANGUAGE plpgsql
    AS $$
DECLARE
    stored record;
BEGIN
    _evicted := 0;
    IF _restore THEN
        INSERT INTO http_loader_sources (name) VALUES (_name) ON CONFLICT DO NOTHING;
    END IF;
    SELECT number, token, serial, seen INTO stored FROM http_loader_sources WHERE name = _name FOR UPDATE;
    IF FOUND AND (stored.token, stored.serial) >= (_token, _serial) THEN
        _verdict := 'taken';
        RETURN;
    ELSIF NOT FOUND OR NOT _restore AND (stored.token, stored.serial) < (_token, _acknowledged) THEN
        _verdict := 'behind';
        RETURN;
    END IF;
    _verdict := 'accepted';
    IF _state IS NULL AND _credentials IS NULL THEN
        -- A renewal is not worth an fsync: losing one only ends the lease early.
        PERFORM set_config('synchronous_commit', 'off', true);
    END IF;
    IF _clear THEN
        DELETE FROM http_loader_seen WHERE source = stored.number;
        stored.seen := 0;
    ELSIF length(_sightings) > 0 OR _before > 0 THEN
        SELECT * INTO stored.seen, _evicted
            FROM http_loader_change_seen(stored.number, _sightings, _before, _budget, _limit, stored.seen);
    END IF;
    UPDATE http_loader_sources
        SET token = _token, serial = _serial, node = _node, expires = http_loader_deadline(_ttl), seen = stored.seen,
            state = coalesce(_state, state), credentials = coalesce(_credentials, credentials)
        WHERE name = _name;
END $$;
CREATE FUNCTION public.http_loader_change_seen(_source integer, _sightings bytea, _before bigint, _budget bigint, _limit bigint, INOUT _count bigint, OUT _evicted bigint) RETURNS record
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
    _stale bigint;
    _dropped bigint;
BEGIN
    WITH written AS (
        INSERT INTO http_loader_seen AS s (source, id, at)
        SELECT _source, substr(_sightings, i, 12), ('x' || encode(substr(_sightings, i + 12, 4), 'hex'))::bit(32)::bigint
            FROM generate_series(1, length(_sightings), 16) i
        ON CONFLICT (source, id) DO UPDATE SET at = excluded.at WHERE excluded.at > s.at
        RETURNING xmax = 0 AS inserted
    ) SELECT _count + count(*) FILTER (WHERE inserted) INTO _count FROM written;
    SELECT count(*) INTO _stale FROM (
        SELECT FROM http_loader_seen WHERE source = _source AND at > 0 AND at < _before ORDER BY at LIMIT _budget) oldest;
    WITH dropped AS (
        DELETE FROM http_loader_seen WHERE ctid = ANY (ARRAY(
            SELECT ctid FROM http_loader_seen WHERE source = _source AND at > 0
            ORDER BY at LIMIT greatest(_stale, _count - _limit)))
        RETURNING at
    ) SELECT count(*), count(*) FILTER (WHERE at >= _before) INTO _dropped, _evicted FROM dropped;
    _count := _count - _dropped;
END $$;
CREATE FUNCTION public.http_loader_deadline(ttl bigint) RETURNS timestamp with time zone
    LANGUAGE sql
    AS $$
    SELECT CASE WHEN ttl > 0 THEN clock_timestamp() + ttl * interval '1 millisecond' ELSE '-infinity' END
$$;
CREATE FUNCTION public.http_loader_lookup(_name text, _ids bytea[]) RETURNS bigint[]
    LANGUAGE plpgsql STABLE
    SET enable_seqscan TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
    _source integer := (SELECT number FROM http_loader_sources WHERE name = _name);
BEGIN
    RETURN ARRAY(
        SELECT coalesce((SELECT at FROM http_loader_seen WHERE source = _source AND id = wanted.id), 0)
        FROM unnest(_ids) WITH ORDINALITY wanted (id, place) ORDER BY place);
END $$;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.http_loader_format (
    version integer NOT NULL
);
CREATE TABLE public.http_loader_nodes (
    name text NOT NULL,
    expires timestamp with time zone NOT NULL,
    sources text NOT NULL
);
CREATE TABLE public.http_loader_seen (
    at bigint NOT NULL,
    source integer NOT NULL,
    id bytea NOT NULL
);
CREATE TABLE public.http_loader_sources (
    name text NOT NULL,
    number integer NOT NULL,
    token bigint DEFAULT 0 NOT NULL,
    serial bigint DEFAULT 0 NOT NULL,
    node text DEFAULT ''::text NOT NULL,
    expires timestamp with time zone DEFAULT '-infinity'::timestamp with time zone NOT NULL,
    seen bigint DEFAULT 0 NOT NULL,
    state bytea DEFAULT '\x'::bytea NOT NULL,
    credentials bytea DEFAULT '\x'::bytea NOT NULL
)
WITH (fillfactor='50');
ALTER TABLE public.http_loader_sources ALTER COLUMN number ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.http_loader_sources_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
INSERT INTO public.http_loader_format VALUES (1);
INSERT INTO public.http_loader_seen VALUES (100, 1, '\xcd2662154e6d76b2b2b92e70');
INSERT INTO public.http_loader_seen VALUES (200, 1, '\xa3eb8db89fc5123ccfd49585');
INSERT INTO public.http_loader_seen VALUES (100, 1, '\xd5688a52d55a02ec4aea5ec1');
INSERT INTO public.http_loader_seen VALUES (100, 1, '\xcd04a4754498e06db5a13c5f');
INSERT INTO public.http_loader_seen VALUES (200, 1, '\x5dee4dd60ff8d0ba9900fe91');
INSERT INTO public.http_loader_seen VALUES (100, 1, '\xaf5570f5a1810b7af78caf4b');
INSERT INTO public.http_loader_seen VALUES (200, 1, '\x14ac577cdb2ef6d986078b40');
INSERT INTO public.http_loader_seen VALUES (100, 1, '\x8005f02d43fa06e7d0585fb6');
INSERT INTO public.http_loader_sources OVERRIDING SYSTEM VALUE VALUES ('source', 1, 1798913727816850, 3, 'alpha', '-infinity', 8, '\x7b226f726967696e223a226f726967696e222c2273617665645f6174223a22323032362d30332d30345430353a30363a30372e3132333435363738395a222c22706f736974696f6e223a2265794a6a64584a7a623349694f694a68596d4d6966513d3d227d', '\x7b2272656672657368223a22644739725a57343d227d');
SELECT pg_catalog.setval('public.http_loader_sources_number_seq', 1, true);
ALTER TABLE ONLY public.http_loader_format
    ADD CONSTRAINT http_loader_format_pkey PRIMARY KEY (version);
ALTER TABLE ONLY public.http_loader_nodes
    ADD CONSTRAINT http_loader_nodes_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.http_loader_seen
    ADD CONSTRAINT http_loader_seen_pkey PRIMARY KEY (source, id);
ALTER TABLE ONLY public.http_loader_sources
    ADD CONSTRAINT http_loader_sources_pkey PRIMARY KEY (name);
CREATE INDEX http_loader_seen_by_age ON public.http_loader_seen USING btree (source, at, id) WHERE (at > 0);
