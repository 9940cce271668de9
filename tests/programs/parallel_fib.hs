-- Sparks with no cut-off, and with a second argument, threads that block in several ways.
import Control.Concurrent
import Control.Monad
import Control.Parallel
import Debug.Trace
import System.Environment

fib :: Int -> Int
fib n
  | n < 2 = n
  | otherwise = a `par` (b `pseq` a + b)
  where
    a = fib (n - 1)
    b = fib (n - 2)

converse :: IO ()
converse = do
  traceMarkerIO "threads"
  box <- newEmptyMVar
  forM_ [1 .. 20] $ \n -> forkIO $ threadDelay 100 >> traceEventIO "wakes" >> (putMVar box $! foldr (+) 0 [1 .. n * 1000 :: Int])
  replicateM_ 20 (takeMVar box)

main :: IO ()
main = do
  size : rest <- getArgs
  print (fib (read size))
  unless (null rest) converse
