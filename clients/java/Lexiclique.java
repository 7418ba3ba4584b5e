package lexiclique;

import java.io.IOException;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A client of a Lexiclique service, for Java 11 or later and for Clojure. Copy this one file.
 *
 * <p>Errors have a row for each individual and a column for each case; NaN is always worst. Options
 * are those of the HTTP API, and their keys may be Clojure keywords. A request that fails is sent
 * again, under the same idempotency key, so a run outlasts a restart of the service.
 */
public final class Lexiclique {
  /** The service refused a request, or stayed away for too long. The message names the cause. */
  public static final class Failure extends RuntimeException {
    private static final long serialVersionUID = 1;

    Failure(String message) {
      super(message);
    }
  }

  /** Evaluates individual {@code rows[i]} on case {@code cases[i]}, for every i. */
  public interface Evaluator {
    double[] evaluate(int[] rows, int[] cases);
  }

  private static final String JSON = "application/json";
  private static final String NPY = "application/x-npy";
  private static final int WAIT_SECONDS = 2;
  private static final Set<Integer> TRY_AGAIN = Set.of(429, 502, 503, 504);
  private static final Duration FIRST_CONTACT = Duration.ofSeconds(8);

  private final HttpClient http =
      HttpClient.newBuilder()
          .version(HttpClient.Version.HTTP_1_1)
          .connectTimeout(Duration.ofSeconds(10))
          .build();
  private final String url;
  private final String token;
  private final Duration patience;
  private volatile boolean hasAnswered;

  /** Uses LEXICLIQUE_URL and LEXICLIQUE_TOKEN, or else the service on this machine. */
  public Lexiclique() {
    this(System.getenv().getOrDefault("LEXICLIQUE_URL", "http://127.0.0.1:8765"), System.getenv("LEXICLIQUE_TOKEN"));
  }

  public Lexiclique(String url, String token) {
    this(url, token, Duration.ofMinutes(10));
  }

  /** {@code patience} is how long a call waits for a service that is away, or has no worker. */
  public Lexiclique(String url, String token, Duration patience) {
    this.url = (url.contains("://") ? url : "http://" + url).replaceAll("/+$", "");
    this.token = token == null ? localToken(this.url) : token;
    this.patience = patience;
  }

  /** The parents' rows, counted from 0. Options: n, method, seed, maximize and the method's own. */
  public int[] select(double[][] errors, Map<?, ?> options) {
    Map<?, ?> job = call("/selections" + query(options, "wait", WAIT_SECONDS), NPY, npy(errors));
    long lastServed = System.nanoTime();
    while (job.get("ended") == null) {
      job = call("/jobs/" + job.get("id") + "?wait=" + WAIT_SECONDS, null, null);
      if (!Double.valueOf(0).equals(job.get("live_workers"))) {
        lastServed = System.nanoTime();
      } else if (System.nanoTime() - lastServed > patience.toNanos()) {
        throw new Failure("no worker is running at " + url);
      }
    }
    if (!"done".equals(job.get("state"))) {
      throw new Failure("the selection is " + job.get("state") + ": " + job.get("error"));
    }
    return integers(((Map<?, ?>) job.get("result")).get("parents"));
  }

  /** As {@link #select}, but evaluates only the errors that it needs, in a few rounds. */
  public int[] selectLazily(int individuals, int cases, Evaluator evaluator, Map<?, ?> options) {
    List<double[]> known = new ArrayList<>();
    Map<String, Object> request = with(options, "n_individuals", individuals, "n_cases", cases, "known", known);
    request.putIfAbsent("seed", UUID.randomUUID().getLeastSignificantBits());
    while (true) {
      Map<?, ?> step = post("/lazy-rounds", request);
      if (Boolean.TRUE.equals(step.get("done"))) return integers(step.get("parents"));
      int[] rows = integers(step.get("rows"));
      int[] onCases = integers(step.get("cases"));
      double[] errors = evaluator.evaluate(rows, onCases);
      if (errors.length != rows.length) throw new Failure("evaluate must give one error for each row");
      for (int i = 0; i < rows.length; i++) known.add(new double[] {rows[i], onCases[i], errors[i]});
      request.put("round", ((Number) step.get("round")).intValue());
    }
  }

  /** Opens a run, which is made if it is new. Options: tags and restart_at. */
  public void open(String run, Map<?, ?> options) {
    post("/runs", with(options, "run", run));
  }

  /** Returns once the generation is safely stored. Options: tags, and an analysis's settings. */
  public void record(String run, int generation, double[][] errors, Map<?, ?> options) {
    call("/generations" + query(options, "run", run, "generation", generation), NPY, npy(errors));
  }

  /** Stores your own numbers, by name, with a generation. */
  public void log(String run, int generation, Map<?, ? extends Number> values) {
    Map<String, Object> finite = with(values);
    finite.replaceAll((name, value) -> value != null && Double.isFinite(((Number) value).doubleValue()) ? value : null);
    post("/log", Map.of("run", run, "generation", generation, "values", finite));
  }

  private Map<?, ?> post(String path, Map<String, ?> body) {
    return call(path, JSON, json(body).getBytes(StandardCharsets.UTF_8));
  }

  /** A POST if there is a body, and else a GET. */
  private Map<?, ?> call(String path, String type, byte[] body) {
    HttpRequest.Builder request =
        HttpRequest.newBuilder(URI.create(url + path))
            .timeout(Duration.ofMinutes(2))
            .header("Authorization", "Bearer " + token)
            .header("Idempotency-Key", UUID.randomUUID().toString());
    if (body != null) request.header("Content-Type", type).POST(BodyPublishers.ofByteArray(body));
    try {
      return sendPatiently(request.build());
    } catch (InterruptedException interruption) {
      Thread.currentThread().interrupt();
      throw new Failure("the call was interrupted");
    }
  }

  private Map<?, ?> sendPatiently(HttpRequest request) throws InterruptedException {
    long lastHeard = System.nanoTime();
    for (long pause = 50; ; pause = Math.min(2 * pause, 1000)) {
      String trouble;
      try {
        HttpResponse<String> reply = http.send(request, BodyHandlers.ofString());
        int status = reply.statusCode();
        boolean isOurs = reply.headers().allValues("Content-Type").contains(JSON);
        hasAnswered |= isOurs;
        Map<?, ?> content = isOurs ? (Map<?, ?>) new JsonReader(reply.body()).value() : Map.of();
        if (isOurs && status < 300) return content;
        trouble = isOurs ? String.valueOf(content.get("detail")) : url + " answered " + status;
        if (!TRY_AGAIN.contains(status)) throw new Failure(trouble);
        if (status == 429) lastHeard = System.nanoTime(); // a full queue is worth waiting for
      } catch (IOException error) {
        trouble = url + " cannot be reached: " + error;
      }
      // A service that never answered is more likely mistyped than restarting.
      long longest = hasAnswered ? patience.toNanos() : Math.min(patience.toNanos(), FIRST_CONTACT.toNanos());
      if (System.nanoTime() - lastHeard > longest) throw new Failure(trouble);
      Thread.sleep(pause);
    }
  }

  /** The token that `lexiclique serve` keeps. It goes to this machine alone. */
  private static String localToken(String url) {
    if (!Set.of("127.0.0.1", "localhost", "[::1]").contains(URI.create(url).getHost())) {
      throw new Failure("a service on another machine needs a token; set LEXICLIQUE_TOKEN");
    }
    boolean isMac = System.getProperty("os.name").startsWith("Mac");
    String usual = System.getProperty("user.home") + (isMac ? "/Library/Application Support" : "/.config");
    Path file = Path.of(System.getenv().getOrDefault("XDG_CONFIG_HOME", usual), "lexiclique", "token");
    try {
      return Files.readString(file).strip();
    } catch (IOException error) {
      throw new Failure(file + " cannot be read; start `lexiclique serve`, or set LEXICLIQUE_TOKEN");
    }
  }

  private static byte[] npy(double[][] errors) {
    int cases = errors.length == 0 ? 0 : errors[0].length;
    String header = "{'descr': '<f8', 'fortran_order': False, 'shape': (" + errors.length + ", " + cases + ")}\n";
    int size = Math.toIntExact(10 + header.length() + 8L * errors.length * cases);
    ByteBuffer file = ByteBuffer.allocate(size).order(ByteOrder.LITTLE_ENDIAN);
    file.put("\u0093NUMPY\1\0".getBytes(StandardCharsets.ISO_8859_1));
    file.putShort((short) header.length());
    file.put(header.getBytes(StandardCharsets.ISO_8859_1));
    for (double[] row : errors) {
      if (row.length != cases) throw new Failure("every individual must have as many errors as the first");
      for (double error : row) file.putDouble(error);
    }
    return file.array();
  }

  private static int[] integers(Object numbers) {
    return ((List<?>) numbers).stream().mapToInt(number -> ((Number) number).intValue()).toArray();
  }

  /** The options, keyed by plain names, with further names and values. */
  private static Map<String, Object> with(Map<?, ?> options, Object... pairs) {
    Map<String, Object> all = new LinkedHashMap<>();
    options.forEach((key, value) -> all.put(name(key), value));
    for (int i = 0; i < pairs.length; i += 2) all.put((String) pairs[i], pairs[i + 1]);
    return all;
  }

  /** A Clojure keyword loses its colon. */
  private static String name(Object key) {
    return key instanceof String ? (String) key : key.toString().replaceFirst("^:", "");
  }

  private static String query(Map<?, ?> options, Object... pairs) {
    StringJoiner query = new StringJoiner("&", "?", "");
    with(options, pairs).forEach((name, value) -> {
      String text = name.equals("run") || name.equals("method") ? name(value) : json(value);
      query.add(encode(name) + "=" + encode(text));
    });
    return query.toString();
  }

  private static String encode(String text) {
    return URLEncoder.encode(text, StandardCharsets.UTF_8);
  }

  private static String json(Object value) {
    if (value == null || value instanceof Boolean) return String.valueOf(value);
    if (value instanceof Number) {
      boolean isWhole = value.toString().matches("-?\\d+");
      return isWhole ? value.toString() : Double.toString(((Number) value).doubleValue());
    }
    if (value instanceof double[]) return Arrays.toString((double[]) value);
    if (value instanceof int[]) return Arrays.toString((int[]) value);
    if (value instanceof long[]) return Arrays.toString((long[]) value);
    if (value instanceof Map) {
      StringJoiner members = new StringJoiner(",", "{", "}");
      ((Map<?, ?>) value).forEach((key, member) -> members.add(json(name(key)) + ":" + json(member)));
      return members.toString();
    }
    if (value instanceof Iterable) {
      StringJoiner items = new StringJoiner(",", "[", "]");
      ((Iterable<?>) value).forEach(item -> items.add(json(item)));
      return items.toString();
    }
    StringBuilder text = new StringBuilder("\"");
    for (char letter : name(value).toCharArray()) {
      boolean isPlain = letter >= ' ' && letter != '"' && letter != '\\';
      text.append(isPlain ? letter : String.format("\\u%04x", (int) letter));
    }
    return text.append('"').toString();
  }

  /** Reads the service's own replies, which are well formed. Java has no JSON reader. */
  private static final class JsonReader {
    private static final Pattern TOKEN = Pattern.compile("\"(?:[^\"\\\\]++|\\\\.)*+\"|[\\[\\]{}]|[-+.\\w]+");
    private static final Pattern ESCAPE = Pattern.compile("\\\\(?:u(....)|(.))");
    private static final Map<String, String> CONTROLS = Map.of("b", "\b", "f", "\f", "n", "\n", "r", "\r", "t", "\t");
    private static final Object END = new Object();
    private final Matcher tokens;

    JsonReader(String text) {
      tokens = TOKEN.matcher(text);
    }

    Object value() {
      if (!tokens.find()) throw new Failure("the reply is cut short");
      String token = tokens.group();
      switch (token.charAt(0)) {
        case '{':
          Map<Object, Object> members = new LinkedHashMap<>();
          for (Object key = value(); key != END; key = value()) members.put(key, value());
          return members;
        case '[':
          List<Object> items = new ArrayList<>();
          for (Object item = value(); item != END; item = value()) items.add(item);
          return items;
        case '}':
        case ']':
          return END;
        case '"':
          return unescape(token.substring(1, token.length() - 1));
        case 'n':
          return null;
        case 't':
        case 'f':
          return Boolean.valueOf(token);
        default:
          return Double.valueOf(token);
      }
    }

    private static String unescape(String text) {
      return ESCAPE.matcher(text).replaceAll(escape -> {
        String code = escape.group(1);
        String letter = escape.group(2);
        String plain = code == null ? CONTROLS.getOrDefault(letter, letter) : Character.toString(Integer.parseInt(code, 16));
        return Matcher.quoteReplacement(plain);
      });
    }
  }
}
