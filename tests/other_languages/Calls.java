import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.Arrays;
import java.util.Map;
import java.util.stream.IntStream;
import lexiclique.Lexiclique;

/** Prints one line for each call. */
public final class Calls {
  public static void main(String[] arguments) throws Exception {
    double[][] errors = {{0, 1, 2}, {1, 0, Double.NaN}, {2, 2, 0}, {0, 1, Double.POSITIVE_INFINITY}};
    Lexiclique service = new Lexiclique();
    Map<String, Object> options = Map.of("seed", -5L, "n", 20);
    System.out.println(Arrays.toString(service.select(errors, options)));
    Lexiclique.Evaluator evaluator = (rows, cases) -> IntStream.range(0, rows.length).mapToDouble(i -> errors[rows[i]][cases[i]]).toArray();
    System.out.println(Arrays.toString(service.selectLazily(4, 3, evaluator, options)));
    service.record("a \"run\" & 1+1 \u03b5", 0, errors, Map.of("tags", Map.of("x", "\\y")));
    try {
      service.select(errors, Map.of("method", "no \"such\""));
    } catch (Lexiclique.Failure failure) {
      System.out.println(failure.getMessage());
    }

    HttpRequest plain =
        HttpRequest.newBuilder(URI.create(System.getenv("LEXICLIQUE_URL") + "/selections?wait=30"))
            .header("Authorization", "Bearer " + System.getenv("LEXICLIQUE_TOKEN"))
            .header("Content-Type", "application/json")
            .POST(HttpRequest.BodyPublishers.ofString("{\"errors\": [[1], [0]]}"))
            .build();
    System.out.println(HttpClient.newHttpClient().send(plain, HttpResponse.BodyHandlers.ofString()).body());
  }
}
